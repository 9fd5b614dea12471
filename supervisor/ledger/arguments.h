/* A tool call's arguments, as the ledger has them. */
#pragma once

#include "common/buf.h"
#include "common/strlist.h"

/*
 * Appends the JSON `text` with its secrets redacted and its long strings cut, and stops soon after `limit` bytes. Any
 * other text is appended as it is.
 */
void arguments_add_redacted(struct buf *out, const char *text, const struct strlist *keys, size_t limit);
