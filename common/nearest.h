/* Finding the name that a mistyped word was meant to be. */
#pragma once

#include "common/buf.h"

/* The one of `names` that is a typo or two away from `word`, ignoring case; NULL if none is. Names may be NULL. */
const char *nearest_name(const char *word, const char *const names[], size_t count);

/* Appends `expected a, b or c`, and then ` (did you mean "b"?)` if `word` is near one. */
void nearest_explain(struct buf *out, const char *word, const char *const names[], size_t count);
