/* Where a report goes: a file, a pipe or a socket that the sandbox has no way to. */
#pragma once

#include "config/config.h"

struct destination {
    int fd;
    char *path; /* Resolved; NULL for a pipe or a socket that has no name. */
};

/* Opens and empties config->report_file. Without `is_config_whole`, it is not known where runs can write. */
int destination_open(const struct config *config, bool is_config_whole, struct destination *ret, struct error *error);

/* Writes all of the report, and closes the descriptor. */
int destination_write(struct destination *destination, const char *text, size_t length);
