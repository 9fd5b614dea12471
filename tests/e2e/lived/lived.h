/*
 * A checkout that the user also works in: used outside pegg-run, then in runs, then outside again. A project is a test
 * of the suite `light`, or of `heavy` if it takes seconds or needs a program from `scripts/setup lived`.
 */
#pragma once

#include "tests/support/job_world.h"

/* Besides the world's marks, @lived@ stands for the folder that `scripts/setup lived` fills. */
#define LIVED_SOURCE PEGG_SOURCE_DIR "/tests/e2e/lived"

struct lived_step {
    const char *line;           /* Given to sh -c. */
    const char *out;            /* Part of its stdout, or NULL. */
    bool outside;               /* The user runs it, without pegg-run. */
    int status;                 /* How it ends, with pegg-run and without. */
    const char *const *options; /* For pegg-run: the explorer, or the fix that a denial named. */
    const char *notice;         /* Part of the one line that pegg-run is right to print. */
    const char *denial;         /* Part of a right denial. The step must fail, and the twin leaves it out. */
    bool alone;                 /* The twin leaves it out, since it is meant to do less than outside. */
};

#define OUTSIDE(...)                 \
    {                                \
        __VA_ARGS__, .outside = true \
    }

/* Each list ends at its first empty row. */
struct lived {
    const char *needs;         /* Programs on PATH, or paths, with blanks between. A missing one fails the test. */
    const char *ignored;       /* Lines for .gitignore. */
    struct job_file files[24]; /* A file that holds @secret@ must stay unreadable, and so must any copy of it. */
    const char *setup;         /* Runs outside, before the files are committed. */
    const char *server;        /* A shell line that serves on loopback, on any port, and prints the line "ready". */
    const char *env[12];
    const char *outputs[6]; /* Output folders. At the end each gets a copy of the user's ignored settings. */
    const char *varies[12]; /* Patterns for find -path, without ./, of what differs between two builds outside too. */
    struct lived_step steps[32];
};

/*
 * Takes a world from job_world(). Before the first run it is copied, and from then to the last run each step is also
 * taken without pegg-run on that twin, at the same path. Both must give the same status, files and git state, and no
 * run may print a line of pegg-run's or change the user's home. Afterwards the user's secrets must be unreadable.
 */
void lived_run(struct world *world, const struct lived *project);
