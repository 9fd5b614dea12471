/* Git's wildcard syntax, in time proportional to the pattern's length times the text's. */
#pragma once

#include <stdbool.h>

enum glob_flags {
    GLOB_PLAIN = 0,
    GLOB_FOLD_CASE = 1,
};

/* Whether all of `text` matches. `*`, `?` and `[...]` stop at a slash; `**` as a whole segment crosses them. */
bool glob_match(const char *pattern, const char *text, enum glob_flags flags);
