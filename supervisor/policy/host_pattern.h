/* Hosts as users write them, in rules and in the host list: a name, *.domain, an address or a CIDR block. */
#pragma once

#include "common/buf.h"
#include "policy/types.h"

enum host_form {
    HOST_ANY,
    HOST_NAME,
    HOST_WILDCARD,
    HOST_BLOCK, /* An address is a block of one. */
};

/* The zero value matches every host and port. */
struct host_pattern {
    enum host_form form;
    char *name; /* Lower case, no final dot. For a wildcard, ".domain". */
    struct in6_addr block;
    unsigned bits; /* Of the 128, IPv4 being in its mapped form. */
    uint16_t port; /* 0: any. */
};

/* Reads HOST, HOST:PORT or [IPV6]:PORT. */
int host_pattern_parse(const char *text, struct host_pattern *ret, struct error *error);
void host_pattern_free(struct host_pattern *pattern);

/*
 * Whether a pattern that is there to give `decision` applies. One that allows is read narrowly: a wildcard does not
 * reach this machine, and only a link-local block reaches a link-local address. A look-up has no port, so a pattern
 * with one can allow it and cannot refuse it.
 */
bool host_pattern_matches(const struct host_pattern *pattern, enum decision decision,
                          const struct network_action *network);

/* Whether the action goes to a link-local address, where cloud machines serve their credentials. */
bool network_is_link_local(const struct network_action *network);

/* Whether it goes to a loopback or the unspecified address. */
bool network_is_local(const struct network_action *network);

/* Appends `host`, or the address if that is NULL, and then the port if there is one. */
void network_add_endpoint(struct buf *out, const char *host, const struct network_action *network);
