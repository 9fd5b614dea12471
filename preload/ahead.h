/*
 * Read-ahead: a search program asks for all of a small folder's files when it lists the folder, and for a large one's
 * in batches as it gets to them. Other programs get none, since closing a prefetched descriptor that went unused would
 * drop their POSIX locks on the file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* How a program will name the files of a folder that it opened by `path`, or with NULL, by its descriptor. */
uint64_t ahead_folder_key(const char *path, const struct stat *folder);

/* `batch` holds struct dirents of the folder `dir`. */
void ahead_note_listing(int dir, dev_t device, uint64_t folder_key, const char *batch, size_t length);

/* Opens a file by taking its prefetched descriptor. False if there is none to be had. */
bool ahead_open(int dir, const char *path, int flags, long *ret);
