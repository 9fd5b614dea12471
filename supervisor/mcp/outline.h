/*
 * The top level of a JSON text, in bounded memory: nested values and long strings are emptied. It finds the id of a
 * message that is too large to keep or too odd to accept, so that its sender gets an answer. Nothing is decided on it.
 */
#pragma once

#include "common/json_scan.h"

/* The zero value is at the start of a text. */
struct outline {
    char text[4096];
    size_t length;
    size_t depth;
    size_t string_start;
    bool in_string, escaped, too_long;
};

void outline_feed(struct outline *outline, const char *bytes, size_t length);

/* Missing if even the top level is not JSON. It points into `outline`. */
struct json outline_value(const struct outline *outline);
