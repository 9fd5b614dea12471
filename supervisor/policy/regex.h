/* A rule's commandPattern: PCRE2, unanchored, with a bound on the work of one search. */
#pragma once

#include "common/strlist.h"

struct regex;

enum match {
    MATCH_NO,
    MATCH_YES,
    MATCH_LIMIT, /* The search was given up. */
};

int regex_compile(const char *pattern, struct regex **ret, struct error *error);
void regex_free(struct regex *regex);

/* Looks for a match that starts at `from` or later. */
enum match regex_search(const struct regex *regex, const char *text, size_t from);

/* Adds pieces of text that every match of a valid `pattern` contains; none, where that is not plain to see. */
void regex_literals(const char *pattern, struct strlist *into);
