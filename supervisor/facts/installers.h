/*
 * What an install of JavaScript packages does besides unpacking them: husky writes its hooks again, and pnpm notes
 * which store it used. Any program can pass for such an installer, so nothing here may rest on its being one.
 */
#pragma once

#include "facts/workspace.h"

/* Returns whether the call is one of those, and then has added to `facts`. */
bool installer_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts);

/* For ROUTE_OWN_STORE: appends what is read in place of `target`. */
int installer_copy(struct workspace *workspace, const struct target *target, struct buf *out);
