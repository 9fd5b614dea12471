/* bind and listen. */
#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "ops/files/change.h"
#include "ops/net/network.h"
#include "ops/operations.h"

static int bind_to(const struct request *request, const struct address *address)
{
    return or_errno(bind(request->socket, &address->any, address->length));
}

/* The socket keeps the address that it was bound by, and programs hand that on: use the real path where it fits. */
static int address_for(const struct resolved *name, struct address *ret)
{
    char *path = ret->local.sun_path;
    int room = sizeof(ret->local.sun_path);

    *ret = (struct address){ .local.sun_family = AF_UNIX, .length = sizeof(ret->local) };
    if (snprintf(path, (size_t)room, "%s", name->target.path) < room)
        return 0;
    return snprintf(path, (size_t)room, "%s/%s", fd_path(name->target.parent).text, name->name) < room ? 0
                                                                                                       : -ENAMETOOLONG;
}

static int bind_path(struct request *request, const char *path)
{
    AUTO_RESOLVED struct resolved name;
    struct address exact;
    struct new_file planned = { 0 };
    struct stat st = { 0 };
    int result = resolve_path(&request->caller, AT_FDCWD, path, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, &name);

    if (result < 0 || target_exists(&name.target))
        return result < 0 ? result : -EADDRINUSE;
    result = name.wants_folder ? -ENOENT : address_for(&name, &exact);
    if (result == 0)
        result = or_errno(fstat(request->socket, &st));
    if (result == 0)
        result = change_begin_new(request, &name.target, S_IFSOCK | (st.st_mode & ACCESSPERMS), &planned);
    if (result < 0)
        return result;
    result = fchmod(request->socket, planned.mode) < 0 ? -errno : bind_to(request, &exact);
    if (result == 0) {
        AUTO_CLOSE int file = openat(name.target.parent, name.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        own_sockets_add_file(request->broker->network, file);
    }
    return change_end_new(request, &name, &planned, result);
}

static int bind_unix(struct request *request)
{
    char name[sizeof(request->address.local) + 1];

    if (network_unix_name(&request->address, name) && request->address.local.sun_path[0])
        return bind_path(request, name);
    int result = bind_to(request, &request->address);
    if (result == 0)
        own_sockets_add_abstract(request->broker->network, request->socket);
    return result;
}

/* A datagram socket listens as soon as it has a port that others know. */
static int bind_datagram(struct request *request, int domain)
{
    struct network *network = request->broker->network;
    struct address given = request->address;
    struct endpoint endpoint;

    given.any.sa_family = (sa_family_t)domain;
    bool is_public = address_endpoint(&given, &endpoint) && endpoint.port && !ip_is_loopback(&endpoint.ip);
    int result = is_public ? network_allow(request, NETWORK_LISTEN, &endpoint) : 0;

    if (result == 0 && network->is_restricted)
        own_sockets_add_ip(network, request->socket);
    return result < 0 ? result : bind_to(request, &request->address);
}

int op_bind(struct request *request)
{
    int result = sockets_fetch(request);
    int domain = result < 0 ? result : socket_option(request->socket, SO_DOMAIN);

    if (domain < 0)
        return domain == -EISCONN ? -EINVAL : domain;
    sockets_sweep(request->broker->network);
    if (domain == AF_UNIX)
        return bind_unix(request);
    request_unlock(request);
    return socket_option(request->socket, SO_TYPE) == SOCK_DGRAM ? bind_datagram(request, domain)
                                                                 : bind_to(request, &request->address);
}

static int listen_tcp(struct request *request, const struct endpoint *before)
{
    struct endpoint after;
    bool is_loopback = ip_is_loopback(&before->ip);
    int result = is_loopback ? 0 : network_allow(request, NETWORK_LISTEN, before);

    if (result < 0)
        return result;
    own_sockets_add_ip(request->broker->network, request->socket);
    if (listen(request->socket, (int)request->data[0]) < 0)
        return -errno;
    /* An address that came from a connect is lost if another thread disconnects, and listen then takes them all. */
    if (is_loopback && !(endpoint_of_socket(request->socket, &after) && ip_is_loopback(&after.ip))) {
        shutdown(request->socket, SHUT_RDWR);
        return -EINVAL;
    }
    return 0;
}

int op_listen(struct request *request)
{
    struct endpoint endpoint;
    int result = sockets_fetch(request);

    /* A second listen only changes the backlog. */
    if (result < 0)
        return result == -EISCONN ? 0 : result;
    if (endpoint_of_socket(request->socket, &endpoint) && socket_option(request->socket, SO_TYPE) == SOCK_STREAM)
        result = listen_tcp(request, &endpoint);
    else
        result = or_errno(listen(request->socket, (int)request->data[0]));
    if (result == 0)
        sockets_let_go(request);
    return result;
}
