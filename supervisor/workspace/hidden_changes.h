/* Beside workspace_will_change() and workspace_did_change(). */
#pragma once

#include "workspace/workspace.h"

/* In place of workspace_did_change(), when the change itself has failed. */
void workspace_did_not_change(struct workspace *workspace, const struct target *target, const struct target *to);

/* Brackets opening a file for writing through a descriptor that the run has, as by /dev/stdout. */
int workspace_will_reopen(struct workspace *workspace, const struct target *target);
void workspace_did_reopen(struct workspace *workspace, const struct target *target, bool has_opened);
