/* Files that a program loads through a copy: a masked dotenv file, and a trust store with the run's authority added. */
#pragma once

#include "facts/hidden.h"
#include "secrets/dotenv.h"

/* Gives a read the route to such a copy, or notes why a dotenv file has none. */
void copies_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts);

/* For ROUTE_MASKED. `ret` borrows from `text`. */
int copies_read_dotenv(const struct target *target, struct buf *text, struct dotenv *ret,
                       struct dotenv_mistake *ret_mistake);

/* For ROUTE_AUTHORITY: appends what is read in place of `target`. */
int copies_add_authority(const struct workspace *workspace, const struct target *target, struct buf *out);
