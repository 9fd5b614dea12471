/* A query from the sandbox, followed by the flags, counts and records of a reply. libc's parser is the reference. */
#include <arpa/nameser.h>
#include <resolv.h>
#include <strings.h>

#include "ops/net/dns.h"
#include "tests/fuzz/fuzz.h"

#define OUR_ID 0x7065

static void note_address(const struct in6_addr *ip, void *context)
{
    buf_add(context, ip, sizeof(*ip));
}

/* The name that is decided on is the one that a resolver reads, and nothing but it and the type leaves. */
static void check_forwarded(const struct dns_query *query)
{
    uint8_t sent[DNS_QUERY_LIMIT], expected[DNS_QUERY_LIMIT] = { OUR_ID & 0xff, OUR_ID >> 8, 1, 0, 0, 1 };
    int name_length = dn_comp(query->name, expected + DNS_HEADER_SIZE, DNS_NAME_LIMIT, NULL, NULL);
    size_t type_at = query->length - NS_QFIXEDSZ;
    char name[NS_MAXDNAME];

    REQUIRE(dn_expand(query->asked, query->asked + query->length, query->asked + DNS_HEADER_SIZE, name, sizeof(name)) ==
            name_length);
    REQUIRE(strcasecmp(name, query->name) == 0);
    REQUIRE(name_length > 0 && DNS_HEADER_SIZE + (size_t)name_length == type_at);
    memcpy(expected + type_at, query->asked + type_at, NS_QFIXEDSZ);
    dns_write_query(query, OUR_ID, sent);
    REQUIRE(memcmp(sent, expected, query->length) == 0);
}

static void check_failure(const struct dns_query *query)
{
    uint8_t failure[DNS_QUERY_LIMIT];
    struct dns_query again;

    dns_write_failure(query, DNS_NO_SUCH_NAME, failure);
    REQUIRE(memcmp(failure, query->asked, NS_INT16SZ) == 0 && (failure[3] & 0xf) == DNS_NO_SUCH_NAME);
    REQUIRE(dns_parse_query(failure, query->length, &again) == -EINVAL);
}

/* False if libc finds a record malformed. */
static bool reference_addresses(const uint8_t *reply, size_t length, size_t at, struct buf *out)
{
    for (unsigned answers = (unsigned)reply[6] << 8 | reply[7]; answers; answers--) {
        int name_length = dn_skipname(reply + at, reply + length);

        if (name_length < 0 || (at += (size_t)name_length + NS_RRFIXEDSZ) > length)
            return false;
        size_t size = (size_t)reply[at - 2] << 8 | reply[at - 1];
        int type = reply[at - NS_RRFIXEDSZ] << 8 | reply[at - NS_RRFIXEDSZ + 1];

        if (at + size > length)
            return false;
        if (type == ns_t_a && size == NS_INADDRSZ)
            buf_add(out, "\0\0\0\0\0\0\0\0\0\0\xff\xff", NS_IN6ADDRSZ - NS_INADDRSZ);
        if ((type == ns_t_a && size == NS_INADDRSZ) || (type == ns_t_aaaa && size == NS_IN6ADDRSZ))
            buf_add(out, reply + at, size);
        at += size;
    }
    return true;
}

static void check_reply(const struct dns_query *query, struct input rest)
{
    uint8_t start[DNS_QUERY_LIMIT];
    AUTO_BUF struct buf found = { 0 };
    AUTO_BUF struct buf expected = { 0 };

    dns_write_query(query, OUR_ID, start);
    for (size_t at = NS_INT16SZ; at < DNS_HEADER_SIZE; at++)
        start[at] = input_byte(&rest);
    size_t length = query->length + rest.length;
    AUTO_FREE uint8_t *reply = xcalloc(length, 1);

    memcpy(mempcpy(reply, start, query->length), rest.bytes, rest.length);
    REQUIRE(dns_accept_reply(query, OUR_ID + 1, reply, length, note_address, &found) == -EINVAL);
    REQUIRE(dns_accept_reply(query, OUR_ID, reply, query->length - 1, note_address, &found) == -EINVAL);
    if (dns_accept_reply(query, OUR_ID, reply, length, note_address, &found) < 0) {
        REQUIRE(found.length == 0);
        return;
    }
    REQUIRE(memcmp(reply, query->asked, NS_INT16SZ) == 0);
    REQUIRE(memcmp(reply + DNS_HEADER_SIZE, query->asked + DNS_HEADER_SIZE, query->length - DNS_HEADER_SIZE) == 0);
    if (reference_addresses(reply, length, query->length, &expected))
        REQUIRE(buf_holds(&found, buf_str(&expected), expected.length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dns_query query;

    if (dns_parse_query(data, size, &query) < 0)
        return 0;
    REQUIRE(query.length <= size && query.length <= DNS_QUERY_LIMIT);
    check_forwarded(&query);
    check_failure(&query);
    check_reply(&query, (struct input){ (const char *)data + query.length, size - query.length });
    return 0;
}
