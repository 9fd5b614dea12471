/* Reading queries and replies, both of which may be hostile. */
#include "ops/net/dns.h"

#include <criterion/criterion.h>

#include "common/util.h"
#include "ops/address.h"
#include "tests/support/scratch.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1
#define HEADER "ID\1\0\0\1\0\0\0\0\0\0"
#define TYPE_A "\0\1\0\1"
#define ASKED HEADER "\3WwW\4test\0" TYPE_A
#define REPLY(answers) "zz\x81\x80\0\1\0" answers "\0\0\0\0\3www\4test\0" TYPE_A
#define RECORD(type, data) "\xc0\x0c\0" type "\0\1\0\0\0\x3c\0" data
#define ADDRESS RECORD("\1", "\4\xc0\0\2\1")

enum {
    OUR_ID = 'z' << 8 | 'z',
};

struct findings {
    size_t count;
    struct in6_addr last;
};

static void note(const struct in6_addr *ip, void *context)
{
    struct findings *findings = context;

    findings->count++;
    findings->last = *ip;
}

/* A copy of the exact size, so that a sanitizer sees a read past its end. */
static uint8_t *copy_of(const uint8_t *bytes, size_t length)
{
    return memcpy(xcalloc(length ? length : 1, 1), bytes, length);
}

static struct dns_query parsed(const uint8_t *bytes, size_t length)
{
    struct dns_query query;

    cr_assert_eq(dns_parse_query(bytes, length, &query), 0);
    return query;
}

Test(dns, only_a_plain_query_has_a_name)
{
    static const struct {
        const uint8_t *bytes;
        size_t length;
        const char *name;
    } rows[] = {
        { BYTES(ASKED), "www.test" },
        { BYTES(HEADER "\4_x-1\0" TYPE_A "more"), "_x-1" },
        { BYTES(HEADER), NULL },
        { BYTES(HEADER "\0" TYPE_A), NULL },
        { BYTES(HEADER "\3www\0\0\1\0"), NULL },
        { BYTES(HEADER "\3www\0\0\1\0\3"), NULL },
        { BYTES(HEADER "\3w.w\0" TYPE_A), NULL },
        { BYTES(HEADER "\3w\0w\0" TYPE_A), NULL },
        { BYTES(HEADER "\xc0\x0c" TYPE_A), NULL },
        { BYTES("ID\1\0\0\2\0\0\0\0\0\0\1x\0" TYPE_A "\1y\0" TYPE_A), NULL },
        { BYTES("ID\x28\0\0\1\0\0\0\0\0\0\1x\0" TYPE_A), NULL },
        { BYTES(REPLY("\0")), NULL },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct dns_query query;

        cr_assert_eq(dns_parse_query(rows[i].bytes, rows[i].length, &query), rows[i].name ? 0 : -EINVAL, "row %zu", i);
        if (rows[i].name)
            cr_expect_str_eq(query.name, rows[i].name);
    }
}

Test(dns, a_name_has_at_most_253_characters)
{
    for (size_t length = 250; length < 256; length++) {
        uint8_t message[512] = HEADER, *name = message + DNS_HEADER_SIZE;
        struct dns_query query;

        memset(name, 'x', length + 1);
        name[0] = name[64] = name[128] = 63;
        name[192] = (uint8_t)(length - 192);
        name[length + 3] = name[length + 5] = 1;
        cr_expect_eq(dns_parse_query(message, sizeof(message), &query), length <= 253 ? 0 : -EINVAL, "%zu", length);
    }
}

Test(dns, what_is_sent_on_carries_only_the_name_and_the_type)
{
    static const char expected[] = "zz\1\0\0\1\0\0\0\0\0\0\3www\4test\0" TYPE_A;
    struct dns_query query = parsed(BYTES("ID\7\xff\0\1secret\3WwW\4test\0" TYPE_A "secret"));
    uint8_t sent[DNS_QUERY_LIMIT];

    dns_write_query(&query, OUR_ID, sent);
    cr_assert_eq(query.length, sizeof(expected) - 1);
    cr_expect_arr_eq(sent, expected, query.length);
}

Test(dns, a_failure_answers_the_query_and_a_stray_reply_does_not)
{
    struct dns_query query = parsed(BYTES(ASKED));
    uint8_t reply[DNS_QUERY_LIMIT];

    dns_write_failure(&query, DNS_NO_SUCH_NAME, reply);
    cr_expect_arr_eq(reply, "ID\x81\x83\0\1\0\0\0\0\0\0\3WwW\4test\0" TYPE_A, query.length);
    dns_write_stray(&query, reply);
    cr_expect_arr_neq(reply, "ID", 2);
}

Test(dns, addresses_are_learnt_from_the_answers_of_our_own_reply)
{
    static const struct {
        const uint8_t *bytes;
        size_t length;
        int result;
        const char *address;
    } rows[] = {
        { BYTES(REPLY("\1") ADDRESS), 0, "192.0.2.1" },
        { BYTES(REPLY("\2") RECORD("\5", "\3\1x\0") ADDRESS), 0, "192.0.2.1" },
        { BYTES(REPLY("\1") RECORD("\x1c", "\x10\x20\1\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\1")), 0, "2001:db8::1" },
        { BYTES(REPLY("\7") ADDRESS), 0, "192.0.2.1" },
        { BYTES(REPLY("\0") ADDRESS), 0, NULL },
        { BYTES(REPLY("\1") RECORD("\1", "\4\xc0\0\2")), 0, NULL },
        { BYTES(REPLY("\1") RECORD("\x10", "\4text")), 0, NULL },
        { BYTES("zy\x81\x80\0\1\0\1\0\0\0\0\3www\4test\0" TYPE_A ADDRESS), -EINVAL, NULL },
        { BYTES("zz\x81\x80\0\1\0\1\0\0\0\0\3xxx\4test\0" TYPE_A ADDRESS), -EINVAL, NULL },
        { BYTES("zz\1\0\0\1\0\1\0\0\0\0\3www\4test\0" TYPE_A ADDRESS), -EINVAL, NULL },
    };
    struct dns_query query = parsed(BYTES(ASKED));

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE uint8_t *reply = copy_of(rows[i].bytes, rows[i].length);
        struct findings findings = { 0 };
        struct in6_addr ip;

        cr_assert_eq(dns_accept_reply(&query, OUR_ID, reply, rows[i].length, note, &findings), rows[i].result,
                     "row %zu", i);
        cr_expect_eq(findings.count, rows[i].address != NULL, "row %zu", i);
        if (rows[i].address)
            cr_expect(ip_parse(rows[i].address, &ip) && IN6_ARE_ADDR_EQUAL(&ip, &findings.last), "row %zu", i);
        if (rows[i].result == 0)
            cr_expect(memcmp(reply, "ID", 2) == 0 && memcmp(reply + DNS_HEADER_SIZE, "\3WwW", 4) == 0, "row %zu", i);
    }
}

static uint8_t *damaged(uint64_t *seed, const uint8_t *bytes, size_t whole, size_t *ret_length)
{
    *ret_length = random_below(seed, 4) ? whole : 1 + random_below(seed, (uint32_t)whole);
    uint8_t *copy = copy_of(bytes, *ret_length);

    for (uint32_t changes = random_below(seed, 4); changes; changes--)
        copy[random_below(seed, (uint32_t)*ret_length)] = (uint8_t)random_below(seed, 256);
    return copy;
}

Test(dns, whatever_the_damage_the_name_that_is_decided_is_the_name_that_is_sent)
{
    struct dns_query whole = parsed(BYTES(ASKED)), query;
    uint64_t seed = 53;

    for (int round = 0; round < 50000; round++) {
        size_t asked_length = 0, reply_length = 0;
        AUTO_FREE uint8_t *asked = damaged(&seed, BYTES(ASKED), &asked_length);
        AUTO_FREE uint8_t *reply = damaged(&seed, BYTES(REPLY("\2") ADDRESS ADDRESS), &reply_length);
        struct findings findings = { 0 };
        uint8_t sent[DNS_QUERY_LIMIT];
        int result = dns_accept_reply(&whole, OUR_ID, reply, reply_length, note, &findings);

        if (findings.count > (result == 0 ? 2U : 0U))
            cr_assert_fail("round %d found %zu addresses", round, findings.count);
        if (dns_parse_query(asked, asked_length, &query) < 0)
            continue;
        dns_write_query(&query, OUR_ID, sent);
        struct dns_query again;
        if (dns_parse_query(sent, query.length, &again) < 0 || !str_eq(again.name, query.name))
            cr_assert_fail("round %d sent another name than %s", round, query.name);
    }
}
