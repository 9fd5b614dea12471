/* Opening, for the hooks that build on it. */
#pragma once

#include <sys/types.h>

/* A descriptor or a negative errno. */
int files_open(int dir, const char *path, int flags, mode_t mode);
