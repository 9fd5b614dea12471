/* A path that is only asked about, and need not exist. */
#pragma once

#include "resolve/resolve.h"

/* As resolve_path() for this process. A path whose folders are missing too is placed under the nearest that exists. */
int resolve_even_if_missing(const char *path, unsigned lookup, struct resolved *ret);
