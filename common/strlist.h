/* A list that owns its strings. The zero value is empty; once anything is added, `items` ends in NULL, like argv. */
#pragma once

#include "common/util.h"

struct strlist {
    char **items;
    size_t count;
};

#define AUTO_STRLIST AUTO(strlist_free)

void strlist_free(struct strlist *list);
void strlist_add(struct strlist *list, const char *text);
/* Adds `text` itself, which must come from malloc. */
void strlist_take(struct strlist *list, char *text);
bool strlist_has(const struct strlist *list, const char *text);
/* The items with `separator` between them, as a new string. */
char *strlist_join(const struct strlist *list, const char *separator);
