#include "ops/net/http_proxy.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "common/notice.h"
#include "common/path.h"
#include "decide/denials.h"
#include "gate/tainted.h"
#include "ops/net/host_names.h"
#include "ops/net/http_questions.h"
#include "ops/net/network.h"
#include "policy/host_pattern.h"
#include "proc/parts.h"
#include "secrets/lent.h"

enum {
    START_PATIENCE_S = 20,
    ACCEPT_PATIENCE_MS = 2000,
    BACKLOG = 16,
};

struct http_proxy {
    pid_t pid;
    int control;
    struct proxy_ready ready;
    struct http_clients clients;
};

/* All of pegg-run's environment that the proxy gets. */
static const char *const trust_variables[] = { PROXY_TRUST_VARIABLES, "SSL_CERT_DIR" };
static const char *const other_variables[] = {
    "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY",         "all_proxy",
    "ALL_PROXY",   "no_proxy",    "NO_PROXY",   "PEGG_PROXY_TIMEOUT",
};

/* A run that added its own authority there could pose as a credential's host to the next run. */
static bool runs_can_write(const struct config *config, const char *variable)
{
    AUTO_FREE char *paths = xstrdup(getenv(variable));
    char *rest = paths;

    for (const char *path; (path = strsep(&rest, str_ends(variable, "_DIR") ? ":" : ""));) {
        AUTO_FREE char *absolute = path[0] == '/' ? xstrdup(path) : path_join(config->cwd ?: "/", path);

        if (path[0] && tainted_path(config, absolute))
            return true;
    }
    return false;
}

static void pass_variable(const char *name, struct strlist *into)
{
    if (getenv(name))
        strlist_take(into, xformat("%s=%s", name, getenv(name)));
}

static void build_environment(const struct config *config, struct strlist *ret)
{
    for (size_t i = 0; i < ARRAY_LEN(trust_variables); i++) {
        const char *name = trust_variables[i];

        if (!config->credentials.count || !getenv(name) || !runs_can_write(config, name))
            pass_variable(name, ret);
        else if (!config->quiet)
            notice("credentials go to no server that only %s vouches for, since runs can write there: "
                   "move it out of the workspace and the write grants",
                   name);
    }
    for (size_t i = 0; i < ARRAY_LEN(other_variables); i++)
        pass_variable(other_variables[i], ret);
}

static int spawn(const struct config *config, const char *program, int control, pid_t *ret)
{
    AUTO_STRLIST struct strlist environment = { 0 };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    build_environment(config, &environment);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    /* In a session of its own, the terminal's signals miss it. With --session it may outlast the caller's stderr. */
    int failure = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK)
                      ?: posix_spawnattr_setsigmask(&attributes, &none)
                      ?: posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO)
                      ?: posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
                      ?: (config->session ? posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) : 0)
                      ?: posix_spawn(ret, program, &actions, &attributes, (char *const[]){ (char *)program, NULL },
                                     environment.items ?: (char *[]){ NULL });

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -failure;
}

/* The values are sent from where they lie: a copy on our heap would be inherited by every fork. */
static int send_loans(int control, const struct lent *lent)
{
    int result = fdpass_send(control, &(uint8_t){ (uint8_t)lent->count }, 1, -1, 0);

    for (size_t i = 0; result == 0 && i < lent->count; i++) {
        const struct lent_secret *secret = &lent->items[i];
        AUTO_BUF struct buf names = { 0 };

        buf_format(&names, "%s%c%s", secret->credential->name, '\0', secret->placeholder);
        struct parcel parcel = {
            .parts = { { names.data, names.length + 1 }, { (char *)secret->value, strlen(secret->value) + 1 } },
        };
        result = fdpass_send_parcel(control, &parcel, 0);
    }
    return result;
}

int http_proxy_start(struct decider *decider, struct error *error)
{
    static struct http_proxy proxy;
    const struct parts *parts = parts_locate();
    struct timeval patience = { .tv_sec = START_PATIENCE_S };
    int ends[2];

    if (policy_network_route(&decider->config->policy) == ROUTE_DIRECT)
        return 0;
    int result = parts ? or_errno(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) : -ENOENT;
    if (result == 0) {
        proxy.control = ends[0];
        result = spawn(decider->config, parts->proxy, ends[1], &proxy.pid);
        close(ends[1]);
    }
    if (result < 0)
        return error_set(error, result, "cannot start %s: %s", parts ? parts->proxy : "pegg-proxy", strerror(-result));
    setsockopt(proxy.control, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(proxy.control, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    if (send_loans(proxy.control, decider->lent) < 0 ||
        TEMP_FAILURE_RETRY(read(proxy.control, &proxy.ready, sizeof(proxy.ready))) != sizeof(proxy.ready) ||
        !proxy.ready.certificate[0])
        return error_set(error, -EPIPE, "cannot start pegg-proxy: %s",
                         proxy.ready.remark[0] ? proxy.ready.remark : "it gave no answer");
    if (proxy.ready.remark[0] && !decider->config->quiet)
        notice("%s", proxy.ready.remark);
    decider->http_proxy = &proxy;
    return 0;
}

void http_proxy_finish(struct http_proxy *proxy)
{
    /* It may have been reaped, if the keeper died; otherwise its id is still its own. */
    if (!proxy || waitpid(proxy->pid, NULL, WNOHANG) != 0)
        return;
    shutdown(proxy->control, SHUT_WR);
    poll(&(struct pollfd){ proxy->control, POLLIN, 0 }, 1, 2 * PROXY_DRAIN_MS);
    kill(proxy->pid, SIGKILL);
    waitpid(proxy->pid, NULL, 0);
}

const char *http_proxy_certificate(const struct http_proxy *proxy)
{
    return proxy ? proxy->ready.certificate : NULL;
}

bool http_proxy_is_upstream(const struct http_proxy *proxy, const struct endpoint *endpoint,
                            const struct strlist *names)
{
    for (size_t i = 0; proxy && i < PROXY_UPSTREAM_COUNT; i++) {
        const struct proxy_host *upstream = &proxy->ready.upstreams[i];

        if (upstream->port && upstream->port == endpoint->port && http_host_is_at(upstream, &endpoint->ip, names))
            return true;
    }
    return false;
}

/* A client that has several addresses tries the next on this error, which it would not get from the proxy. */
static int check_route(const struct address *address)
{
    AUTO_CLOSE int probe = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return probe < 0 ? -errno : or_errno(connect(probe, &address->any, address->length));
}

int http_proxy_listen(const struct request *request, const struct endpoint *endpoint, struct address *ret_door)
{
    struct decider *decider = request->broker->decider;
    bool is_v4 = IN6_IS_ADDR_V4MAPPED(&endpoint->ip);
    struct endpoint door = { is_v4 ? ip_from_v4((uint8_t[]){ IN_LOOPBACKNET, 0, 0, 1 }) : in6addr_loopback, 0 };
    struct address own = address_from(&door);

    if (decider->http_proxy->clients.count >= PROXY_CONNECTION_LIMIT) {
        denials_print(decider->denials, "a connection was refused: the proxy takes 2048 at a time");
        return -ECONNREFUSED;
    }
    int result = decider->http_proxy->ready.upstreams[0].port ? 0 : check_route(&request->address);
    AUTO_CLOSE int listener = socket(own.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (result < 0 || listener < 0 || bind(listener, &own.any, own.length) < 0 || listen(listener, BACKLOG) < 0 ||
        !endpoint_of_socket(listener, &door))
        return result < 0 ? result : -errno;
    *ret_door = address_from(&door);
    /* An IPv6 socket reaches IPv4 by a mapped address. */
    if (request->address.any.sa_family == AF_INET6)
        *ret_door = (struct address){
            .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(door.port), .sin6_addr = door.ip },
            .length = sizeof(ret_door->v6),
        };
    return fd_take(&listener);
}

static bool is_endpoint(const struct address *address, const struct endpoint *wanted)
{
    struct endpoint endpoint;

    return address_endpoint(address, &endpoint) && endpoint.port == wanted->port &&
           IN6_ARE_ADDR_EQUAL(&endpoint.ip, &wanted->ip);
}

/* The other end of `socket`. -EISCONN if that was connected before, by an earlier call. */
static int accept_own(int listener, int socket)
{
    struct address peer = { .length = sizeof(peer.storage) };
    struct endpoint door, client;

    if (!endpoint_of_socket(listener, &door) || !endpoint_of_socket(socket, &client))
        return -ECONNREFUSED;
    if (getpeername(socket, &peer.any, &peer.length) == 0 && !is_endpoint(&peer, &door))
        return -EISCONN;
    for (int64_t end = monotonic_ms() + ACCEPT_PATIENCE_MS; monotonic_ms() < end;) {
        peer.length = sizeof(peer.storage);
        AUTO_CLOSE int fd = accept4(listener, &peer.any, &peer.length, SOCK_CLOEXEC);

        if (fd >= 0 && is_endpoint(&peer, &client))
            return fd_take(&fd);
        if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
            return -errno;
        poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, ACCEPT_PATIENCE_MS / 10);
    }
    return -ETIMEDOUT;
}

int http_proxy_hand_over(const struct request *request, int listener, const struct endpoint *endpoint, enum route route)
{
    struct decider *decider = request->broker->decider;
    struct http_proxy *proxy = decider->http_proxy;
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_CLOSE int connection = accept_own(listener, request->socket);

    if (connection < 0)
        return connection == -EISCONN ? 0 : connection;
    host_names_of(request->broker->network->names, &endpoint->ip, &names);
    struct proxy_handover handover = { { .address = endpoint->ip, .port = endpoint->port },
                                       route,
                                       http_proxy_is_upstream(proxy, endpoint, &names) };
    AUTO_CLOSE int channel = http_questions_start(request, &handover, &proxy->clients);
    struct parcel parcel = { { { &handover, sizeof(handover) } }, (int[]){ connection, channel }, 2, 0 };

    if (channel < 0)
        return channel;
    if (fdpass_send_parcel(proxy->control, &parcel, 0) == 0)
        return 0;
    denials_print(decider->denials, "a connection was refused: pegg-proxy has died, or does not answer");
    return -ECONNREFUSED;
}
