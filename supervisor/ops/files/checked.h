/*
 * Installing content that was read and found harmless. The caller may have kept a descriptor or a hard link of the file
 * that it came from, so it goes in as a new file.
 */
#pragma once

#include "changes/record.h"
#include "ops/request.h"

/* ROUTE_ADOPTION: replaces the config beside `name`, which is about to make a git folder of theirs. */
int checked_adopt(struct request *request, const struct target *name, const struct checked_content *checked);

/* ROUTE_CHECKED: takes the place of the rename. */
int checked_replace(struct request *request, const struct change *move, const struct checked_content *checked);
