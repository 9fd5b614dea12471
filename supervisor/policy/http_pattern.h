/* HTTP requests as users write them, in rules and in --allow-http: a method and a glob for the path. */
#pragma once

#include "common/strlist.h"
#include "policy/host_pattern.h"

/* The zero value matches every request. */
struct http_pattern {
    const char *method;        /* NULL: any. */
    struct strlist paths;      /* Globs, percent-decoded. None: any. */
    struct strlist bare_paths; /* The same, with %2F left as it is and no ;parameters. */
};

/* Each sets one part. Free `pattern` whatever the result. */
int http_pattern_set_method(struct http_pattern *pattern, const char *text, struct error *error);
int http_pattern_set_path(struct http_pattern *pattern, const char *text, struct error *error);
void http_pattern_free(struct http_pattern *pattern);

/* The parts of "METHOD HOST[:PORT]/PATH". */
struct http_words {
    char *method;
    char *host;
    char *path;
};

/* Whether `text` is meant as a request, and not as a host. */
bool http_words_are_in(const char *text);
int http_words_split(const char *text, struct http_words *ret, struct error *error);
void http_words_free(struct http_words *words);

/* Servers read one path in several ways. A pattern that refuses matches if any does, and one that allows if all do. */
bool http_pattern_matches(const struct http_pattern *pattern, enum decision decision,
                          const struct http_request *request);

/* What makes servers disagree on where `path` leads, such as "its path has a . or .. segment"; or NULL. */
const char *http_path_flaw(const char *path);

/* Whether the query of `target` has `_method` or the like, which servers take in place of the request's method. */
bool http_query_sets_method(const char *target);
