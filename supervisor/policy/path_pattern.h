/* A rule's pathPattern: a glob with braces and a leading !, relative to the workspace or starting with / or ~/. */
#pragma once

#include "common/strlist.h"

enum {
    PATH_PATTERN_LENGTH_LIMIT = 8192,
    PATH_PATTERN_DEPTH_LIMIT = 16,
    PATH_PATTERN_GLOB_LIMIT = 1024, /* What the braces of one pattern may expand to. */
};

struct path_pattern {
    struct strlist globs; /* Free of braces. Each starts with "/", with "~/" or, if it is relative, with "./". */
    bool negated;
};

/* What a pattern is relative to. Either may be NULL, and then holds no path. */
struct path_roots {
    const char *workspace;
    const char *home;
};

int path_pattern_parse(const char *text, struct path_pattern *ret, struct error *error);
void path_pattern_free(struct path_pattern *pattern);

/* Adds the globs of `text` to those that `pattern` has. */
int path_pattern_extend(struct path_pattern *pattern, const char *text, struct error *error);

/* Checks the syntax of `text`, and adds a glob for each choice in its braces that is not empty. */
int pattern_expand_braces(const char *text, struct strlist *into, struct error *error);

/* With `absolute_only`, relative globs and negated patterns match nothing. */
bool path_pattern_matches(const struct path_pattern *pattern, struct path_roots roots, const char *path,
                          bool absolute_only);

/* Whether the pattern picks out paths inside `folder` that it might miss if the folder had another name. */
bool path_pattern_depends_on(const struct path_pattern *pattern, struct path_roots roots, const char *folder);

/* Adds pieces of text that every path matching `glob`, one of a pattern's, contains. */
void path_glob_literals(const char *glob, struct strlist *into);
