/* One POST of JSON, within a deadline. */
#pragma once

#include "common/buf.h"
#include "common/strlist.h"

struct http_post {
    const char *url;
    const struct strlist *headers;
    const struct buf *body;
    int64_t deadline_ms;
};

/* Returns the HTTP status. Follows no redirect, and tries once more after a 429 or a 5xx if there is time. */
int http_post(const struct http_post *post, struct buf *ret_reply, struct error *error);
