/*
 * Reads dotenv files. Node's dotenv, `node --env-file`, python-dotenv and the shell each have a grammar of their own,
 * so this reads what they agree on, and refuses a file in which one of them would take a variable for part of a value.
 */
#pragma once

#include "common/buf.h"

enum {
    DOTENV_MAX_BYTES = 256 * 1024,
};

/* Part of the text that was read. */
struct dotenv_span {
    const char *start;
    size_t length;
};

struct dotenv_entry {
    struct dotenv_span name;
    struct dotenv_span value; /* Without its quotes, and with its escapes and references as they are written. */
    char quote;               /* ', " or `; or 0. */
    bool is_exported;
    bool is_disputed; /* Some loader takes part of the value for a comment, or for another variable. */
};

struct dotenv {
    struct dotenv_entry *entries;
    size_t count;
};

struct dotenv_mistake {
    const char *what; /* Follows "line 3". It quotes nothing from the file. */
    uint32_t line;
};

#define AUTO_DOTENV AUTO(dotenv_free)

/* Turns CRLF into LF in `text`, which `ret` borrows; no part of it is copied. Free `ret` whatever the result. */
int dotenv_parse(struct buf *text, struct dotenv *ret, struct dotenv_mistake *ret_mistake);
void dotenv_free(struct dotenv *dotenv);

/* The last of the first `count` entries that has this name, or NULL. */
const struct dotenv_entry *dotenv_find(const struct dotenv *dotenv, size_t count, struct dotenv_span name);

/* For a value that is all one ${NAME}: that name. Else its length is 0. */
struct dotenv_span dotenv_alias(const struct dotenv_entry *entry);

/* How many of the bytes at `text` make a name that can follow a $. */
size_t dotenv_reference_length(const char *text);
