/* What a run sees in the place of a secret. It needs no quotes in a shell or a dotenv file. */
#pragma once

#include "common/buf.h"

#define PLACEHOLDER_MARK "pegg-masked"

enum placeholder_form {
    PLACEHOLDER_SHORT,
    PLACEHOLDER_LONG, /* At least 32 bytes, as programs ask of a signing key, and different for each name. */
};

/* Appends one that takes nothing from `value` but a well-known prefix, such as `ghp_`. */
void placeholder_add_token(struct buf *out, const char *name, const char *value, enum placeholder_form form);

/* The same, but a URL keeps its scheme, and whether it has a login and a path. */
void placeholder_add(struct buf *out, const char *name, const char *value, enum placeholder_form form);

/* The length of the well-known scheme and the "://" that `text` starts with, or 0. */
size_t url_scheme_length(const char *text);
