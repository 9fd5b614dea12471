/*
 * Read-ahead for compilers, which take no locks on the files that they read: with one system header they get others
 * that the run has opened before, and they keep all of them for the next #include.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Opens the file that `st` describes. False if it is not one for this. */
bool headers_open(const char *path, int flags, const struct stat *st, long *ret);
