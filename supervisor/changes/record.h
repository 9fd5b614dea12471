/* The record of what the run does to files, so that what is the user's stays so. Any thread may call these. */
#pragma once

#include "facts/workspace.h"

/*
 * The broker brackets each allowed change with these. `op` is neither a read nor a connect; `to` is the new name of a
 * FILE_MOVE_AWAY or a FILE_LINK_FROM, and NULL otherwise. The targets are as resolved before the change. If the first
 * fails, the change is refused: -EXDEV is an answer for the caller, who can copy, and no denial. The second comes only
 * after success, before the caller resumes.
 */
int workspace_will_change(struct workspace *workspace, enum file_op op, const struct target *target,
                          const struct target *to);
void workspace_did_change(struct workspace *workspace, const struct caller *caller, enum file_op op,
                          const struct target *target, const struct target *to);

/* The same for RENAME_EXCHANGE, after workspace_will_change() for both directions. */
void workspace_did_exchange(struct workspace *workspace, const struct target *a, const struct target *b);

/* Before a file whose facts say REMOVAL_OF_BACKUP is removed: its successor becomes the user's. False if it has none.
 */
bool workspace_retire_backup(struct workspace *workspace, const struct target *backup);

/* The same for REMOVAL_BY_GIT: what git makes at that path next, as by a checkout or `stash pop`, is the user's. */
void workspace_keep_place(struct workspace *workspace, const struct target *target);

/* The run may start `program`, called by the base name `name`. That can bring build outputs into view. */
void workspace_will_execute(struct workspace *workspace, const char *name, const struct target *program);

/* In place of workspace_did_change(), when the change itself has failed. */
void workspace_did_not_change(struct workspace *workspace, const struct target *target, const struct target *to);

/* Brackets opening a file for writing through a descriptor that the run has, as by /dev/stdout. */
int workspace_will_reopen(struct workspace *workspace, const struct target *target);
void workspace_did_reopen(struct workspace *workspace, const struct target *target, bool has_opened);
