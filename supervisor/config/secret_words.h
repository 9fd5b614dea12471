/* The words that make a variable, a setting or a header a secret's. */
#pragma once

#include "common/buf.h"

/* Whether a variable or a setting of this name holds a secret. */
bool credential_name(const char *name, size_t length);

/* Whether the variable has a prefix, such as NEXT_PUBLIC_, that tells a bundler to publish it. */
bool variable_is_public(const char *name);

/* Whether a variable is no secret though credential_name() says so: it is public, or is a setting such as AUTH_URL. */
bool variable_is_harmless(const char *name, const char *value);

/* As credential_name() in free text, where only the end counts: `--api-key`, but not `--password-stdin` or `key`. */
bool credential_name_in_text(const char *name, size_t length);
