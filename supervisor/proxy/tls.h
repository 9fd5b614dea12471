/* TLS towards the client, with the run's CA, and towards the server, whose certificate is checked. */
#pragma once

#include "proxy/stream.h"
#include "proxy/wire.h"

enum hello {
    HELLO_UNFINISHED,
    HELLO_NOT_TLS,
    HELLO_READ,
};

/* Reads the name that a client's first bytes ask for, and answers nothing. It is empty if there is none. */
enum hello tls_read_hello(const char *bytes, size_t length, char ret_name[256]);

/* These return a negative errno, and say why in `error`. */
int tls_accept(struct stream *client, const struct proxy_host *host, int64_t deadline_ms, struct error *error);
int tls_connect(struct stream *server, const struct proxy_host *host, int64_t deadline_ms, struct error *error);
