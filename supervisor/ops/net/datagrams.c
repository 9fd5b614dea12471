#include "ops/net/network.h"

#include "ops/net/host_names.h"
#include "ops/operations.h"
#include "ops/wait.h"

/* Multicast addresses that nobody joins. A socket bound to one gets no datagrams, and still sends from its port. */
static const struct in6_addr deaf_v4 = { .s6_addr = { [10] = 0xff, 0xff, 239, 255, 255, 255 } };
static const struct in6_addr deaf_v6 = { .s6_addr = { 0xff, 0x0e, [12] = 0xff, 0xff, 0xff, 0xff } };

/* The address that the socket sends from, which it is given now if it has none. */
static int take_source(struct request *request, struct endpoint *ret)
{
    struct address any = { .any.sa_family = (sa_family_t)socket_option(request->socket, SO_DOMAIN),
                           .length = sizeof(any.v6) };

    if (bind(request->socket, &any.any, any.length) < 0 && errno != EINVAL)
        return -errno;
    own_sockets_add_ip(request->broker->network, request->socket);
    return endpoint_of_socket(request->socket, ret) ? 0 : -EINVAL;
}

static void set_reuse(int socket, int value)
{
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &value, sizeof(value));
}

/* A socket of ours on the same port as the caller's, so that replies go straight to the caller. */
static int open_twin(struct request *request, const struct endpoint *place)
{
    struct network *network = request->broker->network;
    struct address address = address_from(place);
    AUTO_CLOSE int twin = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    if (twin < 0)
        return -errno;
    set_reuse(twin, 1);
    pthread_mutex_lock(&network->lock);
    int reuse = socket_option(request->socket, SO_REUSEADDR);
    set_reuse(request->socket, 1);
    int result = or_errno(bind(twin, &address.any, address.length));
    set_reuse(request->socket, reuse > 0);
    pthread_mutex_unlock(&network->lock);
    return result < 0 ? result : fd_take(&twin);
}

static int send_from(int twin, const struct in6_addr *source, const struct address *destination,
                     const struct buf *bytes)
{
    struct in_pktinfo v4 = { .ipi_spec_dst.s_addr = IN6_IS_ADDR_V4MAPPED(source) ? source->s6_addr32[3] : 0 };
    struct in6_pktinfo v6 = { .ipi6_addr = *source };
    bool is_v4 = destination->any.sa_family == AF_INET;
    size_t size = is_v4 ? sizeof(v4) : sizeof(v6);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(v6))] = { 0 };
    struct cmsghdr *header = (void *)control;
    struct msghdr message = {
        .msg_name = (void *)&destination->any,
        .msg_namelen = destination->length,
        .msg_iov = &(struct iovec){ bytes->data, bytes->length },
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = CMSG_SPACE(size),
    };

    header->cmsg_len = CMSG_LEN(size);
    header->cmsg_level = is_v4 ? IPPROTO_IP : IPPROTO_IPV6;
    header->cmsg_type = is_v4 ? IP_PKTINFO : IPV6_PKTINFO;
    memcpy(CMSG_DATA(header), is_v4 ? (void *)&v4 : &v6, size);
    return or_errno(sendmsg(twin, &message, MSG_DONTWAIT));
}

static int send_for_muted(struct request *request, const struct endpoint *endpoint)
{
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(&endpoint->ip);
    struct address destination = is_v4 ? address_from(endpoint) : request->address;
    struct endpoint source = { 0 };
    int result = take_source(request, &source);

    if (result < 0)
        return result;
    AUTO_CLOSE int twin = open_twin(request, &(struct endpoint){ is_v4 ? deaf_v4 : deaf_v6, source.port });
    return twin < 0 ? twin : send_from(twin, &source.ip, &destination, &request->bytes);
}

static int try_send(void *context)
{
    const struct request *request = context;

    return or_errno(sendto(request->socket, request->bytes.data, request->bytes.length, request->flags | MSG_NOSIGNAL,
                           &request->address.any, request->address.length));
}

static int send_while_restricted(struct request *request, const struct endpoint *endpoint)
{
    int result = network_allow_reaching(request, IPPROTO_UDP, endpoint);

    /* A datagram for a port where nobody listens is lost. */
    if (result == -ECONNREFUSED)
        return (int)request->bytes.length;
    return result < 0 ? result : send_for_muted(request, endpoint);
}

int op_send_to(struct request *request)
{
    const struct network *network = request->broker->network;
    struct address given = request->address;
    struct endpoint endpoint;
    int result = sockets_fetch(request);

    /* Whatever is swapped in now, this gives no more than sendmsg does. */
    if (result == -EISCONN || (result == 0 && socket_option(request->socket, SO_PROTOCOL) != IPPROTO_UDP))
        return OUTCOME_PROCEED;
    if (result < 0)
        return result;
    /* IPv4 reads an address of no family as one of its own. */
    if (given.any.sa_family == AF_UNSPEC && socket_option(request->socket, SO_DOMAIN) == AF_INET)
        given.any.sa_family = AF_INET;
    if (!address_endpoint(&given, &endpoint))
        return given.length < sizeof(given.v4) ? -EINVAL : -EAFNOSUPPORT;

    bool is_resolver = host_names_is_resolver(network->names, &endpoint);
    if (!network->is_restricted) {
        result = is_resolver ? 0 : network_allow(request, NETWORK_CONNECT, &endpoint);
        return result < 0 ? result : request_wait(request, try_send, request);
    }
    if (!is_resolver)
        return send_while_restricted(request, &endpoint);
    result = responder_start(request);
    return result < 0 ? result : OUTCOME_PROCEED;
}

/*
 * A muted socket sends nothing by being connected, and each datagram is decided when it comes. So this only refuses
 * early what would be refused then, bar the addresses of a look-up: resolvers connect to those to rank them.
 */
static int refuse_early(struct request *request, const struct endpoint *endpoint)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct action action;

    network_describe(request, NETWORK_CONNECT, endpoint, &names, &action);
    if ((names.count && !ip_is_loopback(&endpoint->ip)) || request_peek(request, &action).decision != DECISION_DENY ||
        own_sockets_at(request->broker->network, IPPROTO_UDP, endpoint) != LISTENERS_FOREIGN)
        return 0;
    return request_decide(request, &action, 1, NULL);
}

int datagrams_connect(struct request *request, const struct endpoint *endpoint)
{
    bool is_muted = request->broker->network->is_restricted;
    int result = is_muted ? refuse_early(request, endpoint) : network_allow(request, NETWORK_CONNECT, endpoint);

    return result < 0 ? result : or_errno(connect(request->socket, &request->address.any, request->address.length));
}
