/* A JSON or TOML text as a tree that knows where each value stands, so that one can be changed and the rest left. */
#pragma once

#include "common/json_scan.h"
#include "common/strlist.h"

enum syntax {
    SYNTAX_JSON, /* With comments and trailing commas. */
    SYNTAX_TOML,
};

/* What people put in JSON, and only some programs take. */
enum json_extra {
    JSON_EXTRA_NONE = 0,
    JSON_EXTRA_BOM = 1 << 0,
    JSON_EXTRA_COMMENT = 1 << 1,
    JSON_EXTRA_COMMA = 1 << 2,
    JSON_EXTRA_ALL = JSON_EXTRA_BOM | JSON_EXTRA_COMMENT | JSON_EXTRA_COMMA,
};

enum entry_type {
    ENTRY_OTHER, /* A number, a boolean, null or a date. */
    ENTRY_STRING,
    ENTRY_LIST,
    ENTRY_TABLE,
};

enum entry_form {
    FORM_VALUE,   /* It is written in one piece, from `value` to `end`. All of JSON is. */
    FORM_SECTION, /* TOML's [a.b] and [[a.b]]: the span is the header's. */
    FORM_IMPLIED, /* TOML's root, and `a` where only a.b is written. It has no span. */
};

struct entry_tree {
    enum syntax syntax;
    struct buf text;
    struct buf plain;   /* JSON: the same, with spaces for its comments and trailing commas. */
    struct entry *root; /* NULL for JSON that has only space and comments. */
    struct entry *all;  /* Every entry, for freeing. */
};

/* The numbers are offsets in the source's text. */
struct entry {
    struct entry_tree *source;
    enum entry_type type;
    enum entry_form form;
    char *key;                   /* Unescaped. NULL in a list. */
    size_t start;                /* Of its key; in a list, of its value. */
    size_t own_key, own_key_end; /* TOML: the span of `c` in a.b.c, where it is first written. */
    size_t value;
    size_t end;
    struct entry *parent;
    struct entry *around; /* The brackets that it is written in. NULL for a line of TOML, and for the root. */
    struct entry *written_before, *written_last; /* In `around`, and in its own brackets. */
    struct entry *first, *last, *next;           /* Reach `first` through entry_first(). */
    struct entry *next_of_all;
};

/* Drops the tree, and keeps the text. */
void entry_tree_clear(struct entry_tree *source);
void entry_tree_free(struct entry_tree *source);

/* Builds the tree of a JSON text. `name` is for the error. */
int entry_tree_read_json(struct entry_tree *source, const char *name, struct error *error);

/* The first extra in a JSON text that is not among `taken`, and its line. */
enum json_extra entry_tree_find_extra(const struct entry_tree *source, enum json_extra taken, size_t *ret_line);

/* Past space, line ends and comments. With `in_line` it stops at the first line end that no comment holds. */
size_t entry_tree_skip(const struct entry_tree *source, size_t at, bool in_line);

/* A new last child of `parent`, or with NULL the root. It takes `key`. */
struct entry *entry_new(struct entry_tree *source, struct entry *parent, char *key);
/* Notes that `entry` is the last so far in the brackets of `around`. */
void entry_enclose(struct entry *entry, struct entry *around);

/* All of the rest take NULL for an entry that is not there. */
struct entry *entry_first(struct entry *parent);
struct entry *entry_get(struct entry *table, const char *key);
/* `path` ends in NULL. */
struct entry *entry_find(struct entry *table, const char *const path[]);

#define ENTRY_FOR_EACH(child, parent) \
    for (struct entry * (child) = entry_first(parent); (child); (child) = (child)->next)

static inline bool entry_is(const struct entry *entry, enum entry_type type)
{
    return entry && entry->type == type;
}

/* The value as it is written, as a new string. */
char *entry_written(const struct entry *entry);
/* Whether it is written as just `word`: true, say. */
bool entry_is_word(const struct entry *entry, const char *word);

/* A string's content, as a new string. NULL for anything else, and for one that has a NUL or is in triple quotes. */
char *entry_string(const struct entry *entry);
bool entry_string_is(const struct entry *entry, const char *text);

size_t entry_line(const struct entry *entry);
