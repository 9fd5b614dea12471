/* How a subcommand that runs nothing ends. Each returns the exit status. */
#pragma once

#include "common/buf.h"
#include "ledger/summary.h"

struct screen_shape output_measure_screen(void);

int output_print(const struct buf *text);
int output_fail(const struct error *error);
