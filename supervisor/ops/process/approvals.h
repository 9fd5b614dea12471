/* Which processes run on an approval, and whether the run is still starting its tool. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct approvals;

enum launch_stage {
    LAUNCH_FIRST,    /* The next exec is the one that was decided before the run began. */
    LAUNCH_LAUNCHER, /* Only launchers, such as env, have run so far. */
    LAUNCH_DONE,
};

/* With `all`, the whole run is approved. */
struct approvals *approvals_new(bool all);

void approvals_add(struct approvals *approvals, pid_t pid);

/* Whether the process, or one above it, runs a command that was approved. */
bool approvals_cover(struct approvals *approvals, pid_t pid);

enum launch_stage approvals_stage(const struct approvals *approvals);
void approvals_set_stage(struct approvals *approvals, enum launch_stage stage);
