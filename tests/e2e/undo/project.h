/* A repository with work that git has no copy of, and ways to see whether all of it is back. */
#pragma once

#include "tests/support/run.h"

/*
 * Two commits of a, b and src/m.c; an edit to a, the staged file `staged` and an untracked notes.md. build/,
 * node_modules/ and .env are ignored.
 */
struct world *project_new(unsigned variant);

/* The same work in `folder`, which becomes a linked worktree. */
void project_add_worktree(const struct world *world, const char *folder);

/* The files, modes, refs, reflog and `git status` of the checkout in `folder`. */
const char *project_state(const struct world *world, const char *folder);

#define UNDO(world, ...) RUN(world, .options = ARGS("undo", ##__VA_ARGS__))
#define CHANGES(world, ...) RUN(world, .options = ARGS("changes", ##__VA_ARGS__))

/* The ID at the top of `pegg-run changes`. */
const char *project_newest(const struct world *world);

#define expect_state(world, folder, state)                                              \
    do {                                                                                \
        const char *difference_ = tree_difference(state, project_state(world, folder)); \
        cr_expect_null(difference_, "expected %s", difference_);                        \
    } while (0)
