/* How a subcommand that runs nothing ends. Each returns the exit status. */
#pragma once

#include "common/buf.h"
#include "config/config.h"

int output_print(const struct buf *text);
int output_fail(const struct error *error);

/* Prints the version, or `usage` and the options for `use`: whichever the config asks for. */
int output_help(const struct config *config, enum config_use use, const char *usage);
