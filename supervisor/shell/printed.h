/* What a command prints, as far as its words tell: enough to see the script in `echo LINE | sh`. */
#pragma once

#include "common/buf.h"

/* Appends it to `output`. A command that copies its input, as cat does, takes all of `input`. */
void printed_add(struct buf *output, const char *name, const char *const *arguments, struct buf *input);
