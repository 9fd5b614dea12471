/*
 * Read-ahead, for search programs only: closing a spare descriptor would drop another program's POSIX locks on the
 * file. With each file that it opens, such a program asks for those that were listed beside it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* `batch` holds struct dirents. */
void ahead_note_listing(dev_t device, const char *batch, size_t length);

/* Opens a regular file, known by `st`, from a spare or with more of them. False if it is not one for read-ahead. */
bool ahead_open(int dir, const char *path, int flags, const struct stat *st, long *ret);
