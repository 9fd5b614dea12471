/* Git's wildcard syntax, in time proportional to the pattern's length times the text's. */
#pragma once

#include "common/util.h"

enum glob_flags {
    GLOB_PLAIN = 0,
    GLOB_FOLD_CASE = 1,
};

/* Whether all of `text` matches. `*`, `?` and `[...]` stop at a slash; `**` as a whole segment crosses them. */
bool glob_match(const char *pattern, const char *text, enum glob_flags flags);

/* Whether `text` matches any pattern of a table. */
bool glob_in(const char *text, const char *const patterns[], size_t count, enum glob_flags flags);
#define GLOB_IN(text, table, flags) glob_in(text, table, ARRAY_LEN(table), flags)
