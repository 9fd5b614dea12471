/* Recognising private keys. */
#pragma once

#include "common/util.h"
#include "resolve/target.h"

/* Whether a file at `path` is a key whatever it holds. */
bool key_is_named(const char *path);

/* By name, and where the name leaves it open, by what the object itself holds. What cannot be read is a key. */
bool key_is_private(const struct target *target);
