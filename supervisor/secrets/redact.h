/* Taking secrets out of text, for the ledger and the judge. */
#pragma once

#include "common/buf.h"
#include "common/strlist.h"

#define REDACTED "[redacted]"

/* Appends `text` with each secret replaced by REDACTED, in linear time. */
void redact(struct buf *out, const char *text, size_t length);

/* The same, where each of `keys` is a secret too, wherever it stands. */
void redact_with_keys(struct buf *out, const char *text, size_t length, const struct strlist *keys);

/* Makes the value of a lent credential, which it borrows, one of the keys of every later call. */
void redact_always(const char *key);

/* Adds `keys` and those values, for another process that is to redact. */
void redact_list_keys(const struct strlist *keys, struct strlist *into);
