/* One ignore file's patterns, in git's syntax. Nothing here touches the disk. */
#pragma once

#include "common/glob_block.h"
#include "common/util.h"

#define IGNORE_MAX_RULES 65536

enum ignore_kind {
    IGNORE_GIT,
    IGNORE_PEGG,
    IGNORE_KINDS,
};

extern const char *const ignore_file_names[IGNORE_KINDS];

struct ignore_rule {
    const char *glob; /* Without its "!" and its first and last slash. */
    uint32_t length;
    uint32_t head; /* How many of its first bytes are plain text, */
    uint32_t tail; /* and how many of its last. */
    uint32_t line;
    bool negated;
    bool folder_only;
    bool anchored;  /* It is matched against the path; others, against the name. */
    bool catch_all; /* Its last segment is nothing but stars. */
};

/* The zero value has no rules. */
struct ignore_list {
    char *text;
    struct ignore_rule *rules;
    uint32_t count;
    struct glob_block *blocks; /* So that most rules are never looked at. */
};

/* Any bytes will do. -E2BIG for more than IGNORE_MAX_RULES patterns; `ret` then has none. */
int ignore_parse(const char *text, size_t length, struct ignore_list *ret);
void ignore_free(struct ignore_list *list);

/* A path relative to the folder of the ignore file. */
struct ignore_query {
    const char *path;
    const char *name; /* Its last component, */
    const char *end;  /* and its NUL. */
    bool is_folder;
    bool folds_case; /* Patterns that exclude it match in any case, as on a filesystem that ignores case. */
};

/* The last rule that matches the path itself, whatever holds for the folders above it; or NULL. */
const struct ignore_rule *ignore_match(const struct ignore_list *list, const struct ignore_query *query);

/* The last rule with no wildcard that ends in the file name `name`, unless that is a "!" line; or NULL. */
const struct ignore_rule *ignore_match_name(const struct ignore_list *list, const char *name);

/* Whether a "!" line spells out a path below `folder`. */
bool ignore_reveals_below(const struct ignore_list *list, const char *folder);
