/* The words that make a variable, a setting or a header a secret's. */
#pragma once

#include "common/buf.h"

/* Whether a variable or a setting of this name holds a secret. */
bool credential_name(const char *name, size_t length);

/* The same for a name in free text, where only its end counts: `--api-key`, but not `--password-stdin` or `key`. */
bool credential_name_in_text(const char *name, size_t length);
