/* JSON as Go's encoding/json writes it, and its SHA-256: the keys of remembered decisions are shared with Pegg. */
#pragma once

#include "common/json_scan.h"

/* Appends a JSON string. Invalid UTF-8 is kept as it is, where Go would give two different names one spelling. */
void canonical_add_string(struct buf *out, const char *text, size_t length);

/* Appends `value` compact, with sorted keys. An integer keeps all its digits, where Go would round a long one. */
void canonical_add_value(struct buf *out, struct json value);

struct canonical_hash {
    char hex[65];
};

/* Loads libcrypto on first use. */
int canonical_hash(const struct buf *canonical, struct canonical_hash *ret, struct error *error);
