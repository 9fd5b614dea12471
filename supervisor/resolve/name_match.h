/* Finding well-known names in a path, however a filesystem that ignores case lets them be spelled. */
#pragma once

#include "common/util.h"

/* name_match() without its first look. */
const char *name_match_fully(const char *path, const char *pattern);

/*
 * Matches `pattern`, which is lower case, against whole components at the start of the relative `path`. A `*` stands
 * for any part of a component. Returns where the match ends, at a slash or at the end of `path`; NULL if there is none.
 */
static inline const char *name_match(const char *path, const char *pattern)
{
    /* Each change tries hundreds of pairs, and nearly all differ in their first letters. */
    if ((*path | ' ') != (*pattern | ' ') && (unsigned char)*path < 0x80 && *pattern && *pattern != '*')
        return NULL;
    return name_match_fully(path, pattern);
}

/* The same for the first of `patterns` that matches. */
const char *name_match_any(const char *path, const char *const patterns[], size_t count);
#define NAME_MATCH_ANY(path, patterns) name_match_any(path, patterns, ARRAY_LEN(patterns))

/* Whether `pattern` matches all of `path`. */
static inline bool name_is(const char *path, const char *pattern)
{
    const char *end = name_match(path, pattern);

    return end && !*end;
}

/* The start of the component after the one that `at` is in; NULL after the last. */
static inline const char *path_next_name(const char *at)
{
    const char *slash = strchr(at, '/');

    return slash ? slash + 1 : NULL;
}
