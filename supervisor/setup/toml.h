/* Finds the keys and values of a TOML text. It checks the structure, and leaves numbers and dates unread. */
#pragma once

#include "setup/entry.h"

/* Builds the source's tree. `name` is for the error. */
int toml_read(struct entry_tree *source, const char *name, struct error *error);

/* Appends one part of a key, in quotes if it needs them. */
void toml_add_key(struct buf *out, const char *key);
