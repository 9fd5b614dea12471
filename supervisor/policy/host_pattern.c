#include "policy/host_pattern.h"

#include <arpa/inet.h>
#include <ctype.h>

#define MAPPED(a, b, c, d)                           \
    {                                                \
        .s6_addr = { [10] = 0xff, 0xff, a, b, c, d } \
    }

enum {
    MAPPED_BITS = 96,
    ADDRESS_BITS = 128,
    NAME_LIMIT = 253
};

static const struct host_pattern link_local_blocks[] = {
    { .block = MAPPED(169, 254, 0, 0), .bits = MAPPED_BITS + 16 },
    { .block = { .s6_addr = { 0xfe, 0x80 } }, .bits = 10 },
};
static const struct host_pattern loopback_block = { .block = MAPPED(127, 0, 0, 0), .bits = MAPPED_BITS + 8 };
static const struct in6_addr loopback4 = MAPPED(127, 0, 0, 1), unspecified4 = MAPPED(0, 0, 0, 0);

static bool block_holds(const struct host_pattern *pattern, const struct in6_addr *address)
{
    unsigned whole = pattern->bits / 8, spare = pattern->bits % 8;

    return memcmp(&pattern->block, address, whole) == 0 &&
           (!spare || (pattern->block.s6_addr[whole] ^ address->s6_addr[whole]) >> (8 - spare) == 0);
}

static bool within_link_local(const struct in6_addr *address, unsigned bits)
{
    for (size_t i = 0; i < ARRAY_LEN(link_local_blocks); i++)
        if (bits >= link_local_blocks[i].bits && block_holds(&link_local_blocks[i], address))
            return true;
    return false;
}

/* The kernel sends what is addressed to the unspecified address to loopback. */
static const struct in6_addr *destination(const struct network_action *network)
{
    if (network->op == NETWORK_CONNECT && IN6_ARE_ADDR_EQUAL(&network->address, &unspecified4))
        return &loopback4;
    if (network->op == NETWORK_CONNECT && IN6_IS_ADDR_UNSPECIFIED(&network->address))
        return &in6addr_loopback;
    return &network->address;
}

bool network_is_link_local(const struct network_action *network)
{
    return network->op == NETWORK_CONNECT && network->has_address && within_link_local(&network->address, ADDRESS_BITS);
}

bool network_is_local(const struct network_action *network)
{
    const struct in6_addr *address = destination(network);

    return network->has_address && (block_holds(&loopback_block, address) || IN6_IS_ADDR_LOOPBACK(address));
}

/* The number that is all of `text`, or -EINVAL. */
static int parse_number(const char *text, int largest)
{
    size_t digits = strspn(text, "0123456789");
    long number = strtol(text, NULL, 10);

    return digits && !text[digits] && number <= largest ? (int)number : -EINVAL;
}

/* Cuts the port and the brackets off `text`, and returns the host. */
static char *split_port(char *text, const char **ret_port)
{
    char *close = text[0] == '[' ? strchr(text, ']') : NULL, *colon = strrchr(text, ':');

    *ret_port = NULL;
    if (close && (!close[1] || close[1] == ':')) {
        *ret_port = close[1] ? close + 2 : NULL;
        *close = '\0';
        return text + 1;
    }
    if (colon && (colon == strchr(text, ':') || memchr(text, '/', (size_t)(colon - text)))) {
        *ret_port = colon + 1;
        *colon = '\0';
    }
    return text;
}

static int parse_block(char *host, struct host_pattern *ret)
{
    char *slash = strchr(host, '/');
    int width = ADDRESS_BITS;

    if (slash)
        *slash = '\0';
    ret->block = unspecified4;
    if (inet_pton(AF_INET, host, &ret->block.s6_addr[MAPPED_BITS / 8]) == 1)
        width -= MAPPED_BITS;
    else if (inet_pton(AF_INET6, host, &ret->block) != 1)
        return -EINVAL;
    int bits = slash ? parse_number(slash + 1, width) : width;

    if (bits < 0)
        return bits;
    ret->form = HOST_BLOCK;
    ret->bits = (unsigned)(ADDRESS_BITS - width + bits);
    return 0;
}

static int parse_name(char *host, struct host_pattern *ret)
{
    bool wildcard = str_starts(host, "*.");
    char *labels = wildcard ? host + 2 : host;
    size_t length = strlen(labels);

    if (length && labels[length - 1] == '.')
        labels[--length] = '\0';
    if (!length || length > NAME_LIMIT || labels[0] == '.' || labels[length - 1] == '.' || strstr(labels, ".."))
        return -EINVAL;
    for (char *at = labels; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
            return -EINVAL;
        *at = (char)tolower((unsigned char)*at);
    }
    /* A mistyped address would otherwise be a name that never matches. */
    if (strspn(labels, "0123456789.") == length)
        return -EINVAL;
    ret->form = wildcard ? HOST_WILDCARD : HOST_NAME;
    ret->name = xstrdup(wildcard ? host + 1 : host);
    return 0;
}

int host_pattern_parse(const char *text, struct host_pattern *ret, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    const char *port_text;
    char *host = split_port(copy, &port_text);
    int port = port_text ? parse_number(port_text, UINT16_MAX) : 0;

    *ret = (struct host_pattern){ 0 };
    if (strstr(text, "://"))
        return error_set(error, -EINVAL, "\"%.300s\" is a URL; expected only its host, as in example.com:443", text);
    if (port_text && port <= 0)
        return error_set(error, -EINVAL, "\"%.300s\" has a bad port; expected a number from 1 to 65535", text);
    ret->port = (uint16_t)port;
    if ((strpbrk(host, "/:") || parse_name(host, ret) < 0) && parse_block(host, ret) < 0)
        return error_set(error, -EINVAL,
                         "\"%.300s\" is not a host; expected a name (in ASCII), *.domain, an address or a CIDR block",
                         text);
    return 0;
}

void host_pattern_free(struct host_pattern *pattern)
{
    free(pattern->name);
    pattern->name = NULL;
}

/* Programs find "localhost" without a look-up that we see, so the name and its two addresses stand for each other. */
static bool is_localhost(const struct network_action *network)
{
    const struct in6_addr *address = destination(network);

    if (!network->has_address)
        return network->host && str_eq(network->host, "localhost");
    return IN6_ARE_ADDR_EQUAL(address, &loopback4) || IN6_IS_ADDR_LOOPBACK(address);
}

static bool block_matches(const struct host_pattern *pattern, bool refuses, const struct network_action *network)
{
    if (network->has_address)
        return block_holds(pattern, &network->address) || block_holds(pattern, destination(network));
    if (!is_localhost(network) || (refuses && network->op == NETWORK_LOOKUP))
        return false;
    return block_holds(pattern, &loopback4) || block_holds(pattern, &in6addr_loopback);
}

bool host_pattern_matches(const struct host_pattern *pattern, enum decision decision,
                          const struct network_action *network)
{
    if (pattern->port && (network->op == NETWORK_LOOKUP ? decision != DECISION_ALLOW : pattern->port != network->port))
        return false;
    if (decision != DECISION_DENY && network_is_link_local(network) &&
        !(pattern->form == HOST_BLOCK && within_link_local(&pattern->block, pattern->bits)))
        return false;
    switch (pattern->form) {
    case HOST_ANY:
        return true;
    case HOST_NAME:
        return (network->host && str_eq(network->host, pattern->name)) ||
               (str_eq(pattern->name, "localhost") && is_localhost(network));
    case HOST_WILDCARD:
        return network->host && str_ends(network->host, pattern->name) &&
               (decision != DECISION_ALLOW || !network_is_local(network));
    case HOST_BLOCK:
        return block_matches(pattern, decision != DECISION_ALLOW, network);
    }
    return false;
}

void network_add_endpoint(struct buf *out, const char *host, const struct network_action *network)
{
    bool has_port = network->op != NETWORK_LOOKUP && network->port;
    char text[INET6_ADDRSTRLEN];

    if (host)
        buf_add_str(out, host);
    else if (IN6_IS_ADDR_V4MAPPED(&network->address))
        buf_add_str(out, inet_ntop(AF_INET, &network->address.s6_addr[MAPPED_BITS / 8], text, sizeof(text)));
    else
        buf_format(out, has_port ? "[%s]" : "%s", inet_ntop(AF_INET6, &network->address, text, sizeof(text)));
    if (has_port)
        buf_format(out, ":%u", network->port);
}
