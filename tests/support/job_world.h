/* The place for a piece of work with real tools. */
#pragma once

#include "tests/support/run.h"

struct job_file {
    const char *name, *text; /* Text that starts with #! is made executable. */
};

/* A world with its workspace in the home folder, where tools that look upwards come upon the user's settings. */
struct world *job_world(unsigned variant);

/* Writes the user's git config, and then the files up to the first empty row. */
void job_write_files(const struct world *world, const struct job_file *files);
