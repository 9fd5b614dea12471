/*
 * What pegg-run and pegg-proxy say to each other, in packets. On the proxy's stdin pegg-run sends the count of
 * credentials as one byte, then "NAME\0PLACEHOLDER\0VALUE\0" for each, and gets a proxy_ready. After that each packet
 * is a proxy_handover with two descriptors: the client's connection, and a channel for the questions about it.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "policy/types.h"

/* Each names a file of roots that the proxy trusts, beside the system's. */
#define PROXY_TRUST_VARIABLES \
    "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"

enum {
    PROXY_HEAD_LIMIT = 64 * 1024,
    PROXY_CONNECTION_LIMIT = 2048,
    PROXY_DRAIN_MS = 500, /* Once the run has ended, what its programs sent last has this long to leave. */
    PROXY_UPSTREAM_COUNT = 2,
};

/* A name, or else an address. */
struct proxy_host {
    char name[256]; /* Lower case, no final dot. */
    struct in6_addr address;
    uint16_t port;
};

struct proxy_ready {
    char certificate[2048];                            /* The CA's, in PEM. Empty if the proxy cannot start. */
    char remark[512];                                  /* Why it cannot, or else a warning. */
    struct proxy_host upstreams[PROXY_UPSTREAM_COUNT]; /* What the proxy variables name. A port of 0: none. */
};

struct proxy_handover {
    struct proxy_host destination; /* The address that the client gave to connect. */
    enum route route;
    bool is_to_upstream; /* That address is an upstream proxy's. */
};

enum proxy_question_kind {
    PROXY_ASK_LOANS,   /* Which credentials are lent to `host`, and which route does that name take? */
    PROXY_ASK_TUNNEL,  /* The client asks the upstream proxy for a tunnel to `host`. Which route does it take? */
    PROXY_ASK_REQUEST, /* May this request go? Its path follows the question. `text` is its flaw. */
    PROXY_ASK_ADDRESS, /* The name of `host` gave its address. May the proxy connect there? */
    PROXY_TELL,        /* `text` is a line for the user. */
    PROXY_TELL_UNUSED, /* The same, unless the client's process has made a request. */
};

struct proxy_question {
    enum proxy_question_kind kind;
    struct proxy_host host;
    uint64_t credentials; /* A bit for each that the request uses. */
    char method[16];
    char text[768];
};

struct proxy_answer {
    bool is_allowed;
    bool is_ambiguous;
    bool covers_host; /* Any request to this host that has no flaw is allowed, and is not logged. */
    enum route route;
    uint64_t credentials; /* A bit for each that is lent to the host. */
    char denial[4096];
};
