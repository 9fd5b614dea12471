/* TOML, cut just finely enough to tell which setting a string belongs to. It takes any text, and checks nothing. */
#pragma once

#include "common/strlist.h"

enum toml_kind {
    TOML_OTHER,
    TOML_COMMENT,
    TOML_HEADER, /* All of `[a.b]`. */
    TOML_STRING, /* A value, with its quotes. */
};

/* Start with only `rest` set. */
struct toml_cursor {
    const char *rest;
    enum toml_kind kind;
    const char *text;
    size_t length;
    struct strlist path; /* The names that lead to the token: the table's, then the keys', without quotes. */
    /* For each open bracket, how much of `path` lies outside it. The first is the table's. */
    size_t outer[32];
    bool is_array[32];
    size_t depth;
    bool is_in_value;
};

#define AUTO_TOML AUTO(toml_cursor_free)

bool toml_next(struct toml_cursor *cursor);

/* The string at the cursor without its quotes, as a new string. Escapes stay as they are written. */
char *toml_string(const struct toml_cursor *cursor);
void toml_cursor_free(struct toml_cursor *cursor);
