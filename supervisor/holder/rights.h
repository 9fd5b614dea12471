/*
 * A call's rights as text, so that the holder can tell whether one call has all that another has. Each line ends in a
 * NUL, and starts with its enum right_kind. Lines are compared as they are written, so doubt counts as "wider".
 */
#pragma once

#include "common/buf.h"
#include "config/config.h"

void rights_describe(const struct config *config, struct buf *out);

bool rights_are_read_only(const struct buf *rights);

/* Whether a call with `theirs` reaches nothing, by the network or by a socket, that one with `ours` does not. */
bool rights_cover_network(const struct buf *ours, const struct buf *theirs);

/* The same for its files, commands and variables too. */
bool rights_cover_all(const struct buf *ours, const struct buf *theirs);
