/* As much of DNS as it takes to decide on a query, put it again, and learn the addresses in the reply. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DNS_HEADER_SIZE = 12,
    DNS_NAME_LIMIT = 255,
    DNS_QUERY_LIMIT = DNS_HEADER_SIZE + DNS_NAME_LIMIT + 4,
};

enum dns_code {
    DNS_SERVER_FAILURE = 2,
    DNS_NO_SUCH_NAME = 3,
};

struct dns_query {
    char name[DNS_NAME_LIMIT + 1];  /* Lower case, no final dot. */
    size_t length;                  /* Of the header and the question. */
    uint8_t asked[DNS_QUERY_LIMIT]; /* Those bytes, as the client sent them. */
};

/* -EINVAL unless it is a standard query with one question, for a name of letters, digits, '-' and '_'. */
int dns_parse_query(const uint8_t *message, size_t length, struct dns_query *ret);

/* These write `query->length` bytes. The new query carries nothing of the client's but the name and the type. */
void dns_write_query(const struct dns_query *query, uint16_t id, uint8_t ret[DNS_QUERY_LIMIT]);
void dns_write_failure(const struct dns_query *query, enum dns_code code, uint8_t ret[DNS_QUERY_LIMIT]);
/* A reply that the client will read and ignore, since its id and its type are not the query's. */
void dns_write_stray(const struct dns_query *query, uint8_t ret[DNS_QUERY_LIMIT]);

/*
 * If `reply` answers the query written with `id`, makes it a reply to the client's own, calls `found` for each address
 * in it and returns 0; else -EINVAL.
 */
int dns_accept_reply(const struct dns_query *query, uint16_t id, uint8_t *reply, size_t length,
                     void (*found)(const struct in6_addr *ip, void *context), void *context);

/* Only the last part of that, for a reply to the client's own query. */
void dns_find_addresses(const struct dns_query *query, const uint8_t *reply, size_t length,
                        void (*found)(const struct in6_addr *ip, void *context), void *context);
