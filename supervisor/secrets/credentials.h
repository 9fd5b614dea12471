/* What counts as a credential: by where it is kept, by its name, or by its look. */
#pragma once

#include "common/buf.h"
#include "config/secret_words.h"

struct credential_stores;

struct credential_stores *credential_stores_open(const char *home);
void credential_stores_free(struct credential_stores *stores);

/*
 * The length of the part of `path` that names a credential store, or 0. `thorough` also finds the places that a
 * store's links lead to, at the cost of a lock and, the first time, of looking. Any thread may call this.
 */
size_t credential_store_length(struct credential_stores *stores, const char *path, bool thorough);

/* Whether `text` holds a token or a key of a well-known shape. The shapes are in redact.c. */
bool credential_value(const char *text);

/* The length of the well-known prefix, such as `ghp_`, that the key `text` starts with; or 0. */
size_t credential_prefix_length(const char *text);

/* Appends `text` with the logins taken out of its URLs. */
void credential_strip_logins(const char *text, struct buf *out);

/* Whether that would take anything out. */
bool credential_has_login(const char *text);
