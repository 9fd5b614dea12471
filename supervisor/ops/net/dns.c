#include "ops/net/dns.h"

#include <arpa/nameser.h>
#include <ctype.h>

#include "common/util.h"
#include "ops/address.h"

enum {
    AT_FLAGS = 2,
    AT_CODE = 3,
    AT_QUESTIONS = 4,
    AT_ANSWERS = 6,
    FLAG_REPLY = 0x80,
    FLAG_OPCODE = 0x78,
    FLAG_RECURSE = 0x01,
    CODE_RECURSION_AVAILABLE = 0x80,
};

static uint16_t word_at(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

int dns_parse_query(const uint8_t *message, size_t length, struct dns_query *ret)
{
    size_t at = DNS_HEADER_SIZE, written = 0;

    if (length <= at || (message[AT_FLAGS] & (FLAG_REPLY | FLAG_OPCODE)) || word_at(message + AT_QUESTIONS) != 1)
        return -EINVAL;
    for (size_t label; (label = message[at++]) != 0;) {
        if (label > NS_MAXLABEL || at + label >= length || at + label >= DNS_HEADER_SIZE + DNS_NAME_LIMIT)
            return -EINVAL;
        if (written)
            ret->name[written++] = '.';
        for (; label; label--, at++) {
            if (!isalnum(message[at]) && message[at] != '-' && message[at] != '_')
                return -EINVAL;
            ret->name[written++] = (char)tolower(message[at]);
        }
    }
    if (!written || at + NS_QFIXEDSZ > length || word_at(message + at + 2) != ns_c_in)
        return -EINVAL;
    ret->name[written] = '\0';
    ret->length = at + NS_QFIXEDSZ;
    memcpy(ret->asked, message, ret->length);
    return 0;
}

static void write_question(const struct dns_query *query, uint8_t ret[DNS_QUERY_LIMIT])
{
    memcpy(ret, query->asked, query->length);
    memset(ret + AT_FLAGS, 0, DNS_HEADER_SIZE - AT_FLAGS);
    ret[AT_FLAGS] = FLAG_RECURSE;
    ret[AT_QUESTIONS + 1] = 1;
}

void dns_write_query(const struct dns_query *query, uint16_t id, uint8_t ret[DNS_QUERY_LIMIT])
{
    write_question(query, ret);
    memcpy(ret, &id, sizeof(id));
    /* No label is long enough for its length to look like a letter. */
    for (size_t at = DNS_HEADER_SIZE; at < query->length - NS_QFIXEDSZ; at++)
        ret[at] = (uint8_t)tolower(ret[at]);
}

void dns_write_failure(const struct dns_query *query, enum dns_code code, uint8_t ret[DNS_QUERY_LIMIT])
{
    write_question(query, ret);
    ret[AT_FLAGS] |= FLAG_REPLY;
    ret[AT_CODE] = (uint8_t)(CODE_RECURSION_AVAILABLE | code);
}

void dns_write_stray(const struct dns_query *query, uint8_t ret[DNS_QUERY_LIMIT])
{
    dns_write_failure(query, DNS_SERVER_FAILURE, ret);
    /* The high byte, since a client's other query often has the next id. */
    ret[0] ^= 0x80;
    memset(ret + query->length - NS_QFIXEDSZ, 0, NS_INT16SZ);
}

/* Where the name at `at` ends; past `length` if it does not. */
static size_t skip_name(const uint8_t *message, size_t length, size_t at)
{
    while (at < length && message[at] != 0 && message[at] <= NS_MAXLABEL)
        at += message[at] + 1U;
    return at < length && message[at] ? at + 2 : at + 1;
}

int dns_accept_reply(const struct dns_query *query, uint16_t id, uint8_t *reply, size_t length,
                     void (*found)(const struct in6_addr *ip, void *context), void *context)
{
    uint8_t sent[DNS_QUERY_LIMIT];
    size_t question = query->length - DNS_HEADER_SIZE;

    dns_write_query(query, id, sent);
    if (length < query->length || memcmp(reply, sent, sizeof(id)) != 0 || !(reply[AT_FLAGS] & FLAG_REPLY) ||
        word_at(reply + AT_QUESTIONS) != 1 || memcmp(reply + DNS_HEADER_SIZE, sent + DNS_HEADER_SIZE, question) != 0)
        return -EINVAL;
    memcpy(reply, query->asked, sizeof(id));
    memcpy(reply + DNS_HEADER_SIZE, query->asked + DNS_HEADER_SIZE, question);
    dns_find_addresses(query, reply, length, found, context);
    return 0;
}

void dns_find_addresses(const struct dns_query *query, const uint8_t *reply, size_t length,
                        void (*found)(const struct in6_addr *ip, void *context), void *context)
{
    size_t at = query->length;

    for (unsigned answers = length < at ? 0 : word_at(reply + AT_ANSWERS); answers; answers--) {
        at = skip_name(reply, length, at) + NS_RRFIXEDSZ;
        if (at > length)
            break;
        uint16_t type = word_at(reply + at - NS_RRFIXEDSZ), size = word_at(reply + at - 2);
        struct in6_addr ip;

        if (size > length - at)
            break;
        if (type == ns_t_a && size == NS_INADDRSZ) {
            ip = ip_from_v4(reply + at);
            found(&ip, context);
        } else if (type == ns_t_aaaa && size == NS_IN6ADDRSZ) {
            memcpy(&ip, reply + at, size);
            found(&ip, context);
        }
        at += size;
    }
}
