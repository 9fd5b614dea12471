/*
 * A file's extended attributes, as far as a user can set them: `user.*` and ACLs. A list has, for each in the order of
 * their names, the name, a NUL, the value's length as a uint32_t, and the value.
 */
#pragma once

#include "common/buf.h"

/* Appends the list of `path`, whose last component is not followed. False if one cannot be read. */
bool attributes_read(const char *path, struct buf *into);

/* The length of the entry that `list` starts with, or 0 if its `length` bytes hold no whole one. */
size_t attributes_entry_length(const char *list, size_t length);

/* Gives the file at `path`, which is open as `fd`, exactly these. Returns 1 if its mode may have changed thereby. */
int attributes_restore(int fd, const char *path, const struct buf *wanted);
