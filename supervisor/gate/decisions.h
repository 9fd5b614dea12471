/*
 * ~/.pegg/permissions.json, which Pegg writes too. What this code did not put there is copied byte for byte, and a file
 * that it cannot understand is never replaced.
 */
#pragma once

#include "common/json_scan.h"

enum decision_list {
    DECISIONS_REJECTED,
    DECISIONS_ALLOWED,
    DECISIONS_LIST_COUNT,
};

extern const char *const decision_list_names[DECISIONS_LIST_COUNT];

/* The file as it stood at one moment. The zero value is empty. */
struct decisions {
    struct buf text;
    struct json root;
    struct json lists[DECISIONS_LIST_COUNT]; /* Objects from "TOOL:HASH" to an entry; or null, or missing. */
};

struct decision_entry {
    enum decision_list list;
    const char *tool;
    const char *hash;
    const char *reason;      /* NULL for an approval. */
    const char *description; /* This and the next are for `pegg-run decisions`. */
    const char *workdir;
};

/* A new string. */
char *decisions_path(const char *pegg_home);

/* A file that is missing is an empty one. Free `ret` whatever the result. */
int decisions_load(const char *pegg_home, struct decisions *ret, struct error *error);
void decisions_free(struct decisions *decisions);

/* These lock the file, change it all at once, and return when the change is on disk. */
int decisions_put(const char *pegg_home, const struct decision_entry *entry, struct error *error);
/* Drops `key`, or every entry if it is NULL, and returns how many went. */
int decisions_drop(const char *pegg_home, const char *key, struct error *error);
