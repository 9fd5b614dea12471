/* Recognising private keys. */
#pragma once

#include "common/util.h"
#include "resolve/target.h"

/* Whether a file at `path` is a key whatever it holds. */
bool key_is_named(const char *path);

/* By name, and where the name leaves it open, by what the object itself holds. What cannot be read is a key. */
bool key_is_private(const struct target *target);

/* Whether it is a *.key that holds one short word, as Rails' master.key does: a password, more than a private key. */
bool key_is_one_word(const struct target *target);
