/* One undo, all or nothing, which is itself a run in the journal. */
#pragma once

#include "undo/plan.h"

struct journal;
struct workspace;

struct undoing {
    const struct config *config;
    struct workspace *workspace;
    const char *title;
    bool is_partial; /* The steps do not count as undone afterwards. */

    char run[RUN_ID_LENGTH + 1]; /* The result: its own ID, */
    struct strlist left;         /* and the folders that stay because others' files are in them. */
};

/* Carries out `plan`, which is for `steps`, unless it would put something where the run could not have. */
int undo_perform(struct undoing *undoing, const struct steps *steps, const struct plan *plan, struct error *error);

/* Undoes git command number `git` of the run that `journal` is for, which began with step `first_step`. */
int undo_git_command(struct undoing *undoing, struct journal *journal, uint32_t git, unsigned first_step,
                     struct error *error);
