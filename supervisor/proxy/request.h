/* Checking a client's request, and writing it afresh for the server. No I/O. */
#pragma once

#include "proxy/loans.h"
#include "proxy/wire.h"

/* What a request is checked against. */
struct request_context {
    struct proxy_host host; /* With TLS, the name that the request must have. Without, only its port counts. */
    bool has_tls;
    bool is_for_upstream; /* Plain HTTP for an upstream proxy, where the request chooses the port too. */
    bool has_rules;
};

/* It borrows from the reader, and `flaw` may be its own `room`. */
struct request_head {
    struct proxy_host host;
    const char *method;
    const char *target; /* The path and the query. */
    const char *flaw;
    bool wants_websocket;
    bool is_last; /* The server is told to close its connection after this request. */
    char room[384];
};

/* For a reader that has a whole head, or a flaw. */
void request_check(const struct http_reader *reader, const struct request_context *context, struct request_head *ret);

/* For a request with no flaw. Returns a bit for each credential that it put in. */
uint64_t request_write_head(const struct http_reader *reader, const struct request_context *context,
                            const struct request_head *head, struct loans *loans, struct buf *out);

/* What follows the last of its data. */
void request_write_end(const struct http_reader *reader, struct buf *out);
