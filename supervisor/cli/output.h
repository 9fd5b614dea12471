/* How a subcommand that runs nothing ends. Each returns the exit status. */
#pragma once

#include "common/buf.h"

int output_print(const struct buf *text);
int output_fail(const struct error *error);
