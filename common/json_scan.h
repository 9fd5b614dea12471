/*
 * A strict JSON scanner over byte spans. It builds no tree and changes no byte, so a value can be passed on exactly as
 * it was written. Call json_validate() first: the other functions take only spans of a text that it has passed.
 */
#pragma once

#include "common/buf.h"

#define JSON_MAX_DEPTH 512

/* One value's text, with no space around it. The zero value is a missing one, which every function accepts. */
struct json {
    const char *text;
    size_t length;
};

enum json_type {
    JSON_MISSING,
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

enum json_flags {
    JSON_PLAIN = 0,
    JSON_REFUSE_NUL = 1,             /* \u0000, at which C parsers cut a string. */
    JSON_REFUSE_LONE_SURROGATES = 2, /* Half of a \ud83d\ude00 pair, which parsers keep, replace or refuse. */
    JSON_STRICT = JSON_REFUSE_NUL | JSON_REFUSE_LONE_SURROGATES,
    JSON_ALLOW_DUPLICATES = 4, /* json_member() then finds the first. */
};

struct json_fault {
    const char *problem; /* A constant: "expected ',' or '}'". */
    size_t offset;
    size_t line;     /* From 1. */
    size_t column;   /* From 1, in characters. */
    struct json key; /* The repeated key, if that is the problem. */
};

/*
 * Checks that `text` is one value by RFC 8259, in valid UTF-8 with no byte order mark, under 4 GiB, nested no deeper
 * than JSON_MAX_DEPTH, and that no object has two keys that are equal once unescaped. Takes one pass, plus a sort of
 * each large object's keys. Returns 0 or -EINVAL. `ret` and `fault` may be NULL.
 */
int json_validate(const char *text, size_t length, enum json_flags flags, struct json *ret, struct json_fault *fault);

/*
 * For files that people edit: overwrites comments, and commas before a closing bracket, with spaces, so that all else
 * keeps its line and offset. Stops at the first NUL. Returns the start of a comment that is not closed by then, or
 * NULL.
 */
const char *json_blank_comments(char *text);

/* The line, from 1, that `offset` is on. */
size_t json_line_at(const char *text, size_t offset);

enum json_type json_type(struct json value);

/* A place in a walk over an object's members or an array's elements; start from the zero value. */
struct json_cursor {
    struct json key; /* A string; missing in an array. */
    struct json value;
};

/* Steps to the next member or element. False at the end, and for a `parent` that is neither object nor array. */
bool json_next(struct json parent, struct json_cursor *cursor);

/* The member whose unescaped key is exactly `name`. Missing if there is none, or if `object` is no object. */
struct json json_member(struct json object, const char *name);

/* Whether `value` is a string that unescapes to exactly `text`. */
bool json_string_is(struct json value, const char *text);

/* Appends a string's unescaped bytes, a lone surrogate as U+FFFD. False if `value` is no string. */
bool json_string_decode(struct json value, struct buf *out);

/* The same as a new C string. NULL if `value` is no string or holds a NUL. */
char *json_string_dup(struct json value);

/* False if `value` is no number, or does not fit: for an integer, if it has a fraction or an exponent. */
bool json_integer(struct json value, int64_t *ret);
bool json_double(struct json value, double *ret);
