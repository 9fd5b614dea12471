/* connect. */
#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "ops/net/host_names.h"
#include "ops/net/http_proxy.h"
#include "ops/net/network.h"
#include "ops/operations.h"
#include "ops/wait.h"

struct attempt {
    const struct request *request;
    const struct address *address;
    int64_t deadline_ms; /* From SO_SNDTIMEO, which would start anew at each interruption; 0 for none. */
};

static bool would_block(const struct request *request)
{
    return !(fcntl(request->socket, F_GETFL) & O_NONBLOCK) && socket_option(request->socket, SO_TYPE) != SOCK_DGRAM;
}

static int try_connect(void *context)
{
    const struct attempt *attempt = context;
    int result = or_errno(connect(attempt->request->socket, &attempt->address->any, attempt->address->length));

    if (result == -EINTR && attempt->deadline_ms && monotonic_ms() >= attempt->deadline_ms)
        return attempt->address->any.sa_family == AF_UNIX ? -EAGAIN : -EINPROGRESS;
    return result;
}

static int connect_to(struct request *request, bool blocks, const struct address *address)
{
    struct attempt attempt = { request, address, 0 };
    struct timeval limit = { 0 };
    int result;

    if (blocks) {
        getsockopt(request->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){ sizeof(limit) });
        if (limit.tv_sec || limit.tv_usec)
            attempt.deadline_ms = monotonic_ms() + limit.tv_sec * 1000 + limit.tv_usec / 1000;
        result = request_wait(request, try_connect, &attempt);
    } else {
        result = try_connect(&attempt);
    }
    if ((result == 0 || result == -EINPROGRESS) && socket_option(request->socket, SO_TYPE) != SOCK_DGRAM &&
        address->any.sa_family != AF_UNSPEC)
        sockets_let_go(request);
    return result;
}

static int connect_abstract(struct request *request, bool blocks, const char *name)
{
    struct target target = { .fd = -1, .parent = -1, .st.st_mode = S_IFSOCK };
    int type = socket_option(request->socket, SO_TYPE);

    snprintf(target.path, sizeof(target.path), "%s", name);
    int result = own_sockets_has_abstract(request->broker->network, type, &request->address)
                     ? 0
                     : request_allow(request, FILE_CONNECT, &target, NULL);
    return result < 0 ? result : connect_to(request, blocks, &request->address);
}

static int connect_unix(struct request *request, bool blocks)
{
    char name[sizeof(request->address.local) + 1];

    if (!network_unix_name(&request->address, name))
        return -EINVAL;
    if (!request->address.local.sun_path[0])
        return connect_abstract(request, blocks, name);

    AUTO_RESOLVED struct resolved file;
    int result = resolve_path(&request->caller, AT_FDCWD, name, LOOKUP_FOLLOW, &file);
    if (result == 0 && !S_ISSOCK(file.target.st.st_mode))
        result = -ECONNREFUSED;
    if (result == 0 && !own_sockets_has_file(request->broker->network, file.target.fd))
        result = file.is_pathless ? -EACCES : request_allow(request, FILE_CONNECT, &file.target, NULL);
    if (result < 0)
        return result;

    struct address exact = { .local.sun_family = AF_UNIX, .length = sizeof(exact.local) };
    snprintf(exact.local.sun_path, sizeof(exact.local.sun_path), "%s", fd_path(file.target.fd).text);
    return connect_to(request, blocks, &exact);
}

static int connect_through_proxy(struct request *request, bool blocks, const struct endpoint *endpoint,
                                 enum route route)
{
    struct address door;
    AUTO_CLOSE int listener = http_proxy_listen(request, endpoint, &door);
    int result = listener < 0 ? listener : connect_to(request, blocks, &door);
    int handed = result == 0 || result == -EINPROGRESS ? http_proxy_hand_over(request, listener, endpoint, route) : 0;

    return handed < 0 ? handed : result;
}

static int connect_ip(struct request *request, bool blocks)
{
    const struct network *network = request->broker->network;
    struct endpoint endpoint;

    if (request->address.length >= sizeof(sa_family_t) && request->address.any.sa_family == AF_UNSPEC)
        return connect_to(request, blocks, &request->address);
    if (!address_endpoint(&request->address, &endpoint))
        return request->address.length < sizeof(request->address.v4) ? -EINVAL : -EAFNOSUPPORT;
    /* Cloud machines have their resolver at a link-local address. */
    if (host_names_is_resolver(network->names, &endpoint)) {
        int started = network->sees_lookups ? responder_start(request) : -EAGAIN;

        return started == -EAGAIN && !network->is_restricted ? connect_to(request, blocks, &request->address) : started;
    }
    if (socket_option(request->socket, SO_TYPE) == SOCK_DGRAM)
        return datagrams_connect(request, &endpoint);
    int result = network_allow_reaching(request, IPPROTO_TCP, &endpoint);
    if (result > ROUTE_DIRECT)
        return connect_through_proxy(request, blocks, &endpoint, (enum route)result);
    return result < 0 ? result : connect_to(request, blocks, &request->address);
}

int op_connect(struct request *request)
{
    int result = sockets_fetch(request);
    int domain = result < 0 ? result : socket_option(request->socket, SO_DOMAIN);

    if (domain < 0)
        return domain == -EISCONN ? sockets_connect_again(request) : domain;
    /* Read once, since the caller can change it: a verdict that the ledger leaves out must not lead to a connection. */
    bool blocks = would_block(request);
    /* The pipe never waits, so an allowed call comes again by seccomp, and is logged then. */
    if (request->transport == TRANSPORT_PIPE)
        request->is_tentative = blocks;
    if (domain == AF_UNIX)
        return connect_unix(request, blocks);
    return domain == AF_INET || domain == AF_INET6 ? connect_ip(request, blocks)
                                                   : connect_to(request, blocks, &request->address);
}
