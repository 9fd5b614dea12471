/* Taking secrets out of text, for the ledger and the judge. */
#pragma once

#include "common/buf.h"

#define REDACTED "[redacted]"

/* Appends `text` with each secret replaced by REDACTED, in linear time. */
void redact(struct buf *out, const char *text, size_t length);

/* Replaces a provider's `key`, which may be NULL, wherever it stands in `text`. */
void redact_key(struct buf *text, const char *key);
