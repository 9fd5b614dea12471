/*
 * A call's rights as text, so that the holder can tell whether one call has all that another has. Each line ends in a
 * NUL, and starts with its enum right_kind. Lines are compared as they are written, so doubt counts as "wider".
 */
#pragma once

#include "common/buf.h"
#include "config/config.h"

void rights_describe(const struct config *config, struct buf *out);

bool rights_are_read_only(const struct buf *rights);

/* Whether a call with `ours` has the mode, and all the grants, variables and network, of one with `theirs`. */
bool rights_cover(const struct buf *ours, const struct buf *theirs);
