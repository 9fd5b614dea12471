/* Globs for the names of tools and servers: the syntax of a pathPattern, where a slash is like any other character. */
#pragma once

#include "common/strlist.h"

/* Adds a glob for each choice in the braces of `text`. Free `into` whatever the result. */
int name_pattern_parse(const char *text, struct strlist *into, struct error *error);

bool name_glob_matches(const char *glob, const char *name);

/* How many bytes at the start of a pattern or a glob stand for themselves. */
size_t name_pattern_fixed_length(const char *text);
