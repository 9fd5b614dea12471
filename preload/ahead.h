/*
 * Read-ahead: a program that reads whole trees asks for all of a small folder's files when it lists the folder, and for
 * a large one's in batches as it gets to them. Other programs get none, since closing a prefetched descriptor that went
 * unused would drop their POSIX locks on the file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* `batch` holds struct dirents of the folder `dir`. */
void ahead_note_listing(int dir, dev_t device, const char *batch, size_t length);

/* Opens the file that `path` has just been seen to name, by taking its prefetched descriptor. False if it has none. */
bool ahead_open(int dir, const char *path, int flags, const struct stat *st, long *ret);
