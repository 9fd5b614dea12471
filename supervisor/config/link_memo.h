/* readlink() for start-up, which walks a few hundred paths through the same few folders, many of them missing. */
#pragma once

#include <limits.h>

#include "common/map.h"

/* The zero value knows nothing. Free it after making anything that it may have found missing. */
struct link_memo {
    struct map errors; /* From a path that is missing or no link to its errno. */
};

/* Puts the link's text in `ret` and returns its length, or a negative errno. With no `memo` it always asks. */
int link_memo_read(struct link_memo *memo, const char *path, char ret[PATH_MAX]);

void link_memo_free(struct link_memo *memo);
