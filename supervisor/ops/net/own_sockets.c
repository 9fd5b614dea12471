#include "ops/net/network.h"

#include <fcntl.h>
#include <netinet/tcp.h>

#include "session/link.h"

/* The key in network.own. Its value is the socket's inode. The session's other calls are offered the same. */
struct identity {
    enum {
        BY_COOKIE,
        BY_FILE,
        BY_ABSTRACT_NAME,
    } kind;
    uint32_t small;
    uint64_t large[3];
    char name[sizeof(((struct sockaddr_un *)0)->sun_path) + 4];
};

struct census {
    struct network *network;
    const struct endpoint *endpoint;
    bool has_own;
    bool has_foreign;
};

static void add(struct network *network, const struct identity *identity, uint64_t inode)
{
    LOCK_SCOPE(&network->lock);
    uint64_t *value = map_put(&network->own, identity, sizeof(*identity), sizeof(inode));

    if (*value != inode)
        link_offer_socket(identity, sizeof(*identity), inode);
    *value = inode;
}

/* 0 if there is none. */
static uint64_t find(struct network *network, const struct identity *identity)
{
    LOCK_SCOPE(&network->lock);
    const uint64_t *value = map_get(&network->own, identity, sizeof(*identity));
    return value ? *value : 0;
}

static bool is_own_or_offered(struct network *network, const struct identity *identity)
{
    return find(network, identity) || link_find_socket(identity, sizeof(*identity));
}

/* The kernel never gives two sockets the same cookie. */
void own_sockets_add_ip(struct network *network, int socket)
{
    struct identity identity = { .kind = BY_COOKIE };

    if (getsockopt(socket, SOL_SOCKET, SO_COOKIE, identity.large, &(socklen_t){ sizeof(uint64_t) }) == 0)
        add(network, &identity, 1);
}

/* The time of birth tells a file from a later one with the same inode number. */
static bool identify_file(int file, struct identity *ret)
{
    struct statx st = { 0 };

    if (statx(file, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0)
        return false;
    *ret = (struct identity){
        .kind = BY_FILE,
        .small = st.stx_btime.tv_nsec,
        .large = { (uint64_t)st.stx_btime.tv_sec, st.stx_ino, (uint64_t)st.stx_dev_major << 32 | st.stx_dev_minor },
    };
    return true;
}

void own_sockets_add_file(struct network *network, int file)
{
    struct identity identity;

    if (identify_file(file, &identity))
        add(network, &identity, 1);
}

bool own_sockets_has_file(struct network *network, int file)
{
    struct identity identity;

    return identify_file(file, &identity) && is_own_or_offered(network, &identity);
}

/* Each type of socket has abstract names of its own. */
static struct identity identify_abstract(int type, const struct address *address)
{
    struct identity identity = { .kind = BY_ABSTRACT_NAME, .small = (uint32_t)type, .large = { address->length } };
    size_t length = address->length - offsetof(struct sockaddr_un, sun_path);

    memcpy(identity.name, address->local.sun_path, length < sizeof(identity.name) ? length : 0);
    return identity;
}

void own_sockets_add_abstract(struct network *network, int socket)
{
    struct address address;
    struct stat st;

    if (address_of_socket(socket, &address) < 0 || fstat(socket, &st) < 0)
        return;
    struct identity identity = identify_abstract(socket_option(socket, SO_TYPE), &address);
    add(network, &identity, st.st_ino);
}

bool own_sockets_has_abstract(struct network *network, int type, const struct address *address)
{
    struct identity identity = identify_abstract(type, address);
    uint64_t inode = find(network, &identity);

    if (inode && sockets_is_held(inode))
        return true;
    inode = link_find_socket(&identity, sizeof(identity));
    return inode && sockets_is_held_by_peer(inode);
}

static void count_listener(const struct listed_socket *listener, void *context)
{
    struct census *census = context;
    const struct in6_addr *wanted = &census->endpoint->ip, *bound = &listener->bound.ip;

    if (listener->bound.port != census->endpoint->port ||
        (!ip_is_unspecified(bound) && !ip_is_unspecified(wanted) && !IN6_ARE_ADDR_EQUAL(bound, wanted)))
        return;
    if (is_own_or_offered(census->network, &(struct identity){ .kind = BY_COOKIE, .large = { listener->cookie } }))
        census->has_own = true;
    else
        census->has_foreign = true;
}

enum listeners own_sockets_at(struct network *network, uint8_t protocol, const struct endpoint *endpoint)
{
    struct census census = { .network = network, .endpoint = endpoint };
    uint32_t states = protocol == IPPROTO_TCP ? 1U << TCP_LISTEN : UINT32_MAX;

    if (!ip_is_loopback(&endpoint->ip) && !ip_is_unspecified(&endpoint->ip))
        return LISTENERS_FOREIGN;
    /* An IPv6 listener can take IPv4 connections, but not the other way round. */
    int result = socket_table_walk(AF_INET6, protocol, states, endpoint->port, count_listener, &census);
    if (result == 0 && IN6_IS_ADDR_V4MAPPED(&endpoint->ip))
        result = socket_table_walk(AF_INET, protocol, states, endpoint->port, count_listener, &census);
    if (result < 0 || census.has_foreign)
        return LISTENERS_FOREIGN;
    return census.has_own ? LISTENERS_OWN : LISTENERS_NONE;
}
