/* The record of what the run does to files, so that what is the user's stays so. Any thread may call these. */
#pragma once

#include "facts/workspace.h"

/* An allowed change. Its targets and facts are as they were found before it. */
struct change {
    enum file_op op; /* Neither a read nor a connect. */
    const struct target *target;
    const struct path_facts *facts;
    const struct target *to; /* The new name of a FILE_MOVE_AWAY or a FILE_LINK_FROM, and NULL otherwise. */
    const struct path_facts *to_facts;
    bool truncates;
    bool exchanges;      /* It is one half of a RENAME_EXCHANGE. */
    bool rewrites;       /* The move is made by writing a new file. */
    uint32_t git;        /* Which of the run's git commands makes it, or 0. */
    unsigned lost_marks; /* Set by workspace_will_change(). */
};

/*
 * The broker brackets each change with these. If the first fails, the change is refused: -EXDEV is an answer for the
 * caller, who can copy, and no denial. Otherwise one of the others follows, before the caller resumes.
 */
int workspace_will_change(struct workspace *workspace, struct change *change);
void workspace_did_change(struct workspace *workspace, const struct caller *caller, const struct change *change);
void workspace_did_exchange(struct workspace *workspace, const struct change halves[2]);
void workspace_did_not_change(struct workspace *workspace, const struct change *change);

/* Whether it is an ignore file whose patterns must be saved before a change. */
bool workspace_needs_pin(struct workspace *workspace, enum file_op op, const struct target *target);

/* The part of workspace_will_change() that saves an ignore file's patterns. */
int workspace_pin(struct workspace *workspace, enum file_op op, const struct target *target);

/* The run may start `program`. */
void workspace_will_execute(struct workspace *workspace, const struct target *program);

/* Whether this run created the regular file, and has had it open for writing ever since. */
bool workspace_is_creating(struct workspace *workspace, const struct stat *st);

/* Brackets opening a file for writing through a descriptor that the run has, as by /dev/stdout. */
int workspace_will_reopen(struct workspace *workspace, const struct target *target);
void workspace_did_reopen(struct workspace *workspace, const struct target *target, bool has_opened);
