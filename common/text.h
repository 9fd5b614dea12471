/* Untrusted bytes as text that is safe to show or to embed. */
#pragma once

#include "common/buf.h"

/* The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one. */
size_t utf8_decode(const char *text, size_t length, uint32_t *ret_code);

bool text_is_utf8(const char *text);

/* 3 if `text` starts with a UTF-8 byte order mark, else 0. */
size_t text_bom_length(const char *text, size_t length);

/* Appends `text` with control characters, direction overrides and invalid UTF-8 spelled as \n, \x1b or \u202e. */
void text_add_escaped(struct buf *out, const char *text, size_t length);

/* Appends `text` as a JSON string, quotes included. A byte that is not valid UTF-8 becomes the four characters \xNN. */
void text_add_json(struct buf *out, const char *text, size_t length);

/* Appends `,"key":"text"` to an object that has a member already, or nothing if `text` is NULL. */
void text_add_json_member(struct buf *out, const char *key, const char *text);

/* Appends `text` as one shell word, quoted only if it has to be. */
void text_add_shell_word(struct buf *out, const char *text);

/* Appends a glob that matches only `text`. */
void text_add_glob_literal(struct buf *out, const char *text);

/* How many bytes of `text` fit in `width` columns. Whatever may be wide counts as wide, so that nothing overflows. */
size_t text_fitting(const char *text, size_t length, size_t width);
