/* The facts that follow from what a file holds, or is to hold: logins that must not be read, and harmless content. */
#pragma once

#include "facts/workspace.h"

/* Adds them to the facts about the call's path. */
int content_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts);

/* The same for the new name of a rename. */
void content_describe_arrival(struct workspace *workspace, const struct move_call *move, struct path_facts *facts);

/* Whether renaming or linking would let the logins in a file be read. */
bool content_move_shows_login(struct workspace *workspace, const struct move_call *move);

/* For ROUTE_COPY: appends what is read in place of `target`. Returns 1, 0 if it needs no copy, or a negative errno. */
int content_copy(struct workspace *workspace, const struct target *target, struct buf *out);
