/* Taking secrets out of text, for the ledger and the judge. */
#pragma once

#include "common/buf.h"
#include "common/strlist.h"

#define REDACTED "[redacted]"

/* Appends `text` with each secret replaced by REDACTED, in linear time. */
void redact(struct buf *out, const char *text, size_t length);

/* The same, where each of `keys` is a secret too, wherever it stands. */
void redact_with_keys(struct buf *out, const char *text, size_t length, const struct strlist *keys);
