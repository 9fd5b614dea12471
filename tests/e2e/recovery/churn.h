/* A workspace of a user's files, random changes to it, and what it takes to compare it with an earlier time. */
#pragma once

#include "tests/support/scratch.h"
#include "tests/support/ways.h"

#define JOURNAL "@home@/.pegg/undo/v1"
#define MAY_DELETE ARGS("--allow-delete", "@ws@")
#define UNDO(world, ...) RUN(world, .options = ARGS("undo", ##__VA_ARGS__))

/* Large enough to be kept in a file of its own. */
#define LARGE_SIZE "300000"

/* Fills `folder` with small and large files, folders, and links of both kinds. */
void churn_plant(const struct world *world, const char *folder);

/* One line for the probe, mostly about names that are in `folder` now. */
const char *churn_operation(const struct world *world, const char *folder, uint64_t *seed);

/* Has the probe perform `count` operations, which it adds to `story`. Returns how many succeeded. */
int churn(struct run *probe, const char *folder, uint64_t *seed, int count, struct buf *story);

/* All that undo must give back: the content, each file's time of modification, and which names share a file. */
const char *snapshot(const struct world *world);

/* Whether `run` succeeded and left the workspace as `expected`. If not, the test fails, and shows `story`. */
bool expect_restored(const struct run *run, const char *expected, const char *story);

/* The ID of a run in the journal that is not in `known`, to which it is added; or NULL. */
const char *new_run_id(const struct world *world, struct strlist *known);
