/* A config file as a tree, and errors that say where in it they are. */
#pragma once

#include <cJSON.h>

#include "common/json_scan.h"

#define DOCUMENT_MAX_SIZE (1024 * 1024)

struct document {
    char *path;
    char *name;       /* For messages: relative to the workspace or the home folder, where it can be. */
    struct buf bytes; /* Exactly as read. */
    struct buf plain; /* The same, with spaces for its comments and trailing commas. */
    struct json text;
    cJSON *root; /* NULL if there is no such file. */
};

#define AUTO_DOCUMENT AUTO(document_free)

/* Pegg rewrites pegg.json without the keys that it does not know, so pegg-run has a file of its own, which wins. */
struct user_files {
    struct document shared; /* pegg.json */
    struct document own;    /* pegg-run.json */
};

void user_files_free(struct user_files *user);

/* Reads a regular file, which need not exist. Free `ret` whatever the result. */
int document_load(const char *path, const char *name, struct document *ret, struct error *error);

/* Reads a file that the user named: it must exist, and may be a pipe. */
int document_load_named(const char *path, const char *name, struct document *ret, struct error *error);

void document_free(struct document *document);

/* Blanks the comments in `text`, which ends in a NUL, and validates it. -ENODATA if it has no value at all. */
int document_check_text(char *text, size_t length, enum json_flags flags, const char *name, struct json *ret,
                        struct error *error);

/* Puts "FILE:LINE: a.b[0]: " before the text of `error`, and returns -EINVAL. */
int document_blame(const struct document *document, const cJSON *node, struct error *error);

/* The same with a new text. */
int document_fail(const struct document *document, const cJSON *node, struct error *error, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* A member of `object`, which may be NULL. One that is null counts as absent, as Pegg writes it. */
const cJSON *node_get(const cJSON *object, const char *key);

/* The same for a string. */
const char *node_text(const cJSON *object, const char *key);

/* The same, where an empty string counts as absent too. */
const char *node_word(const cJSON *object, const char *key);

#define NODE_FOR_EACH(child, parent) for (const cJSON *(child) = node_first(parent); (child); (child) = (child)->next)

/* `type` is one of cJSON's, such as cJSON_Array. Like all of these, it takes NULL. */
static inline bool node_is(const cJSON *node, int type)
{
    return node && (node->type & UINT8_MAX) == type;
}

static inline const cJSON *node_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}
