/* A piece of real work, done as an agent would: each step a run of its own, with no flags and no config. */
#pragma once

#include "tests/support/job_world.h"

struct job_step {
    const char *line; /* Given to sh -c. */
    const char *out;  /* Part of its stdout, or NULL. */
};

/* Each list ends at its first empty row. */
struct job {
    const char *ignored; /* Lines for .gitignore. */
    struct job_file files[12];
    const char *setup; /* Runs natively, before the files are committed. */
    const char *env[4];
    struct job_step steps[10];
};

/*
 * No step may fail or print a line of pegg-run's. Afterwards the user's ignored files must still be unreadable, and
 * nothing may have changed outside the workspace, the caches and pegg-run's own state.
 */
void job_run(struct world *world, const struct job *job);
