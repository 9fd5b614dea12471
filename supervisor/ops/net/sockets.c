/* Which sockets the sandbox gets. */
#include "ops/net/network.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "common/folder.h"
#include "ops/operations.h"
#include "ops/trapped.h"
#include "proc/outside.h"
#include "proc/tree.h"
#include "session/link.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

enum {
    KEPT_LIMIT = 4096,
};

/* In network.kept, by inode. */
struct kept_socket {
    int fd;
    struct caller holder;
    int held_as;
};

struct search {
    uint64_t inode;
    struct caller holder; /* A tid of 0 until it is found. */
    int held_as;
};

int sockets_inode(const struct caller *caller, int fd, uint64_t *ret)
{
    char target[PATH_MAX];
    int result = fd < 0 ? -EBADF : caller_fd_target(caller, fd, target);

    if (result < 0 || !str_starts(target, "socket:["))
        return result < 0 ? result : -ENOTSOCK;
    *ret = strtoull(target + strlen("socket:["), NULL, 10);
    return 0;
}

static bool holds(const struct caller *holder, int fd, uint64_t inode)
{
    uint64_t found = 0;

    return sockets_inode(holder, fd, &found) == 0 && found == inode;
}

static void search_process(const struct process *process, void *context)
{
    struct search *search = context;
    struct caller holder = { .tid = process->pid };
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/fd", process->pid);
    DIR *descriptors = search->holder.tid ? NULL : opendir(path);
    if (!descriptors)
        return;
    for (const struct dirent *entry; !search->holder.tid && (entry = readdir(descriptors));) {
        search->held_as = (int)strtol(entry->d_name, NULL, 10);
        if (holds(&holder, search->held_as, search->inode))
            search->holder = holder;
    }
    closedir(descriptors);
}

static struct search search_run(uint64_t inode)
{
    struct search search = { .inode = inode };

    tree_walk(0, search_process, &search);
    return search;
}

bool sockets_is_held(uint64_t inode)
{
    return search_run(inode).holder.tid != 0;
}

static int search_peer(void *context, int folder, const struct dirent *entry)
{
    struct search *search = context;
    struct process process = { .pid = (pid_t)strtol(entry->d_name, NULL, 10) };

    (void)folder;
    if (process.pid && link_access_to(process.pid) != PEER_NOT)
        search_process(&process, search);
    return search->holder.tid != 0;
}

static int search_peers(void *search)
{
    return folder_visit(AT_FDCWD, "/proc", search_peer, search);
}

bool sockets_is_held_by_peer(uint64_t inode)
{
    return outside_call(search_peers, &(struct search){ .inode = inode }) > 0;
}

void sockets_sweep(struct network *network)
{
    LOCK_SCOPE(&network->lock);
    for (struct map_cursor cursor = { 0 }; map_next(&network->kept, &cursor);) {
        struct kept_socket *kept = cursor.value;
        uint64_t inode;

        memcpy(&inode, cursor.key, sizeof(inode));
        if (holds(&kept->holder, kept->held_as, inode))
            continue;
        struct search search = search_run(inode);
        kept->holder = search.holder;
        kept->held_as = search.held_as;
        if (!search.holder.tid) {
            close(kept->fd);
            map_remove(&network->kept, &inode, sizeof(inode));
        }
    }
}

static uint64_t inode_of(int fd)
{
    struct stat st;

    return fstat(fd, &st) == 0 ? st.st_ino : 0;
}

void sockets_let_go(const struct request *request)
{
    struct network *network = request->broker->network;

    if (caller_can_copy_fds())
        return;
    uint64_t inode = inode_of(request->socket);
    LOCK_SCOPE(&network->lock);
    struct kept_socket *kept = map_get(&network->kept, &inode, sizeof(inode));
    if (kept)
        close(kept->fd);
    map_remove(&network->kept, &inode, sizeof(inode));
}

static int copy_kept(const struct request *request)
{
    struct network *network = request->broker->network;
    uint64_t inode = 0;
    int result = sockets_inode(&request->caller, request->dir, &inode);

    if (result < 0)
        return result;
    LOCK_SCOPE(&network->lock);
    const struct kept_socket *kept = map_get(&network->kept, &inode, sizeof(inode));
    return kept ? or_errno(fcntl(kept->fd, F_DUPFD_CLOEXEC, 0)) : -EISCONN;
}

int sockets_fetch(struct request *request)
{
    if (request->socket >= 0)
        return 0;
    int fd = caller_can_copy_fds() ? caller_fd_copy(&request->caller, request->dir) : copy_kept(request);
    if (fd < 0)
        return fd;
    request->socket = fd;
    return trapped_is_live(request) ? 0 : -ESRCH;
}

static void find_state(const struct listed_socket *socket, void *context)
{
    struct listed_socket *wanted = context;

    if (socket->inode == wanted->inode)
        wanted->state = socket->state;
}

int sockets_connect_again(const struct request *request)
{
    struct listed_socket wanted = { .state = TCP_CLOSE };
    char path[64], protocol[16] = "";

    snprintf(path, sizeof(path), "/proc/%d/fd/%d", request->caller.tid, request->dir);
    if (getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0 || !str_starts(protocol, "TCP"))
        return -EISCONN;
    int result = sockets_inode(&request->caller, request->dir, &wanted.inode);
    if (result == 0)
        result = socket_table_walk(str_eq(protocol, "TCP") ? AF_INET : AF_INET6, IPPROTO_TCP, ~(1U << TCP_TIME_WAIT), 0,
                                   find_state, &wanted);
    if (result < 0)
        return result;
    /* Why it failed is out of our reach; this is the usual cause. */
    return wanted.state == TCP_CLOSE ? -ECONNREFUSED : wanted.state == TCP_SYN_SENT ? -EALREADY : -EISCONN;
}

static int give_and_keep(struct request *request, int fd, bool cloexec)
{
    struct network *network = request->broker->network;
    uint64_t inode = inode_of(fd);

    sockets_sweep(network);
    pthread_mutex_lock(&network->lock);
    int number = network->kept.count < KEPT_LIMIT ? trapped_add_fd(request, fd, cloexec) : -ENFILE;
    if (number >= 0)
        *(struct kept_socket *)map_put(&network->kept, &inode, sizeof(inode), sizeof(struct kept_socket)) =
            (struct kept_socket){ fd_take(&fd), request->caller, number };
    pthread_mutex_unlock(&network->lock);
    fd_close(&fd);
    return number;
}

/* For the person who is asked: ss opens the first, and few know it by its numbers. */
static const char *kind_in_words(int domain, int protocol)
{
    if (domain != AF_NETLINK)
        return "";
    return protocol == NETLINK_SOCK_DIAG ? "the kernel's list of connections, a netlink " : "a netlink ";
}

static int check_kind(struct request *request, int domain, int type, int protocol)
{
    char detail[128];

    if (domain == AF_INET || domain == AF_INET6) {
        if (type != SOCK_STREAM && type != SOCK_DGRAM)
            return type == SOCK_RAW || type == SOCK_PACKET ? -EPERM : -ESOCKTNOSUPPORT;
        return protocol == 0 || protocol == (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP) ? 0 : -EPROTONOSUPPORT;
    }
    /* A Unix datagram socket can send to any path, with a sendmsg whose address the filter cannot see. */
    if (domain == AF_UNIX)
        return type == SOCK_STREAM || type == SOCK_SEQPACKET ? 0 : -EACCES;
    if (domain == AF_PACKET)
        return -EPERM;
    if (domain == AF_NETLINK && protocol == NETLINK_ROUTE)
        return 0;
    snprintf(detail, sizeof(detail), "%ssocket of family %d, type %d, protocol %d", kind_in_words(domain, protocol),
             domain, type, protocol);
    struct action action = { .kind = ACTION_UNKNOWN,
                             .tool = request->broker->decider->config->policy.tool,
                             .detail = detail };
    /* libudev listens there for new devices, in every browser. */
    action.network.routine_probe = domain == AF_NETLINK && protocol == NETLINK_KOBJECT_UEVENT;
    return request_decide(request, &action, 1, NULL);
}

int op_socket(struct request *request)
{
    int domain = (int)request->data[0], flags = (int)request->data[1] & SOCKET_FLAGS;
    int type = (int)request->data[1] & ~SOCKET_FLAGS, protocol = (int)request->data[2];
    bool is_muted =
        request->broker->network->is_restricted && type == SOCK_DGRAM && (domain == AF_INET || domain == AF_INET6);
    int result = check_kind(request, domain, type, protocol);

    if (result < 0)
        return result;
    if (!is_muted && caller_can_copy_fds())
        return OUTCOME_PROCEED;
    int fd = or_errno(socket(domain, type | flags | SOCK_CLOEXEC, protocol));
    if (fd < 0)
        return fd;
    /* It reports ENOTCONN, and takes effect all the same: from now on every way of sending fails, for good. */
    if (is_muted)
        shutdown(fd, SHUT_WR);
    return caller_can_copy_fds() ? request_reply_fd(request, fd, flags & SOCK_CLOEXEC)
                                 : give_and_keep(request, fd, flags & SOCK_CLOEXEC);
}

/* A datagram pair could send to any path. A packet pair keeps message bounds too, and ignores addresses. */
int op_socketpair(struct request *request)
{
    int flags = (int)request->data[1] & SOCKET_FLAGS, type = (int)request->data[1] & ~SOCKET_FLAGS;
    int ours[2], theirs[2] = { -1, -1 };

    if ((int)request->data[0] != AF_UNIX || type != SOCK_DGRAM)
        return -EOPNOTSUPP;
    int result = or_errno(socketpair(AF_UNIX, SOCK_SEQPACKET | flags | SOCK_CLOEXEC, (int)request->data[2], ours));
    if (result < 0)
        return result;
    for (size_t i = 0; i < ARRAY_LEN(ours); i++) {
        if (result >= 0)
            result = theirs[i] = trapped_add_fd(request, ours[i], flags & SOCK_CLOEXEC);
        close(ours[i]);
    }
    return result < 0 ? result : trapped_write(request, request->data[3], theirs, sizeof(theirs));
}
