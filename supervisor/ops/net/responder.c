#include "ops/net/network.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <resolv.h>
#include <sys/random.h>

#include "decide/agent_lines.h"
#include "decide/denials.h"
#include "ops/net/dns.h"
#include "ops/net/host_names.h"
#include "ops/operations.h"
#include "ops/trapped.h"
#include "ops/wait.h"
#include "proc/outside.h"
#include "proc/thread.h"

enum {
    RESPONDER_LIMIT = 256,
    RESOLVER_PATIENCE_S = 4,
    MESSAGE_LIMIT = 65535,
};

/* One end of a DNS conversation. On a stream, each message follows its length. */
struct line {
    int fd;
    bool is_stream;
};

/* In network.responders, by the inode of the caller's end. */
struct responder {
    struct broker *broker;
    struct caller caller;
    struct line client;
    uint64_t inode;
    atomic_bool is_asking;   /* A query waits at the gate, or came in behind one that did. */
    struct address resolver; /* The one that the caller addressed. */
    struct address upstream; /* The one that we ask: the same, until it fails. */
    struct dns_query query;  /* On an open network its length is 0 if it is not one that we can read. */
    struct buf as_sent;      /* On an open network, the whole query, which is passed on unchanged. */
    uint8_t message[MESSAGE_LIMIT];
};

static int line_send(struct line line, const uint8_t *message, size_t length)
{
    uint16_t prefix = htons((uint16_t)length);
    struct iovec parts[] = { { &prefix, line.is_stream ? sizeof(prefix) : 0 }, { (void *)message, length } };

    return or_errno(sendmsg(line.fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL));
}

static int line_receive(struct line line, uint8_t message[MESSAGE_LIMIT])
{
    uint16_t prefix = 0;

    if (!line.is_stream)
        return or_errno(recv(line.fd, message, MESSAGE_LIMIT, 0));
    if (recv(line.fd, &prefix, sizeof(prefix), MSG_WAITALL) != sizeof(prefix) ||
        recv(line.fd, message, ntohs(prefix), MSG_WAITALL) != ntohs(prefix))
        return -EPIPE;
    return ntohs(prefix);
}

static void learn(const struct in6_addr *ip, void *context)
{
    struct responder *responder = context;

    host_names_learn(responder->broker->network->names, ip, responder->query.name);
}

/* Leaves the reply in `message`, and returns its length. */
static int ask_resolver(struct responder *responder)
{
    const struct address *resolver = &responder->upstream;
    const struct buf *as_sent = &responder->as_sent;
    bool is_stream = responder->client.is_stream;
    AUTO_CLOSE int fd = socket(resolver->any.sa_family, (is_stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    struct timeval patience = { .tv_sec = RESOLVER_PATIENCE_S };
    struct line line = { fd, is_stream };
    uint16_t id = 0;

    if (fd < 0 || getrandom(&id, sizeof(id), 0) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect(fd, &resolver->any, resolver->length) < 0)
        return -errno;
    if (!as_sent->length)
        dns_write_query(&responder->query, id, responder->message);
    int length = as_sent->length ? line_send(line, (const uint8_t *)as_sent->data, as_sent->length)
                                 : line_send(line, responder->message, responder->query.length);
    if (length >= 0)
        length = line_receive(line, responder->message);
    if (length >= 0 && as_sent->length && responder->query.length)
        dns_find_addresses(&responder->query, responder->message, (size_t)length, learn, responder);
    if (length < 0 || as_sent->length)
        return length;
    int result = dns_accept_reply(&responder->query, id, responder->message, (size_t)length, learn, responder);
    return result < 0 ? result : length;
}

/* musl sends to all of its resolvers from one socket, and only the first of those reaches us. */
static int ask_resolvers(struct responder *responder)
{
    int length = ask_resolver(responder);

    for (int tried = 1; length < 0 && tried < MAXNS; tried++) {
        if (!host_names_next_resolver(responder->broker->network->names, &responder->upstream))
            break;
        length = ask_resolver(responder);
    }
    return length;
}

/*
 * A resolver gives up within seconds, and waits in poll, where we cannot make it wait longer. A reply to no query of
 * its own makes it receive, and op_receive() keeps it there for as long as the question takes.
 */
static void hold_client(struct responder *responder)
{
    uint8_t stray[DNS_QUERY_LIMIT];

    responder->is_asking = true;
    dns_write_stray(&responder->query, stray);
    if (!responder->client.is_stream)
        (void)line_send(responder->client, stray, responder->query.length);
}

static bool may_look_up(struct responder *responder)
{
    struct decider *decider = responder->broker->decider;
    const char *name = responder->query.name;
    AUTO_BUF struct buf denial = { 0 };
    struct asker asker = { .caller = responder->caller, .via = "seccomp", .patience = ASK_LATER, .denial = &denial };
    /* Without the user's meaning to, programs look up addresses, each search domain, and localhost's other family. */
    bool is_routine = str_ends(name, ".arpa") || host_names_note_query(responder->broker->network->names, name) ||
                      str_eq(name, "localhost");
    struct action action = {
        .kind = ACTION_NETWORK,
        .tool = decider->config->policy.tool,
        .network = { .op = NETWORK_LOOKUP, .host = name, .routine_probe = is_routine },
    };
    enum decision decision = decide_action(decider, &asker, &action).decision;

    if (decision == DECISION_ASK) {
        hold_client(responder);
        asker.patience = ASK_AND_WAIT;
        decision = decide_action(decider, &asker, &action).decision;
    }
    if (denial.length && !agent_lines_tell(decider, &(struct caller){ .tid = responder->caller.tid }, denial.data))
        denials_print(decider->denials, denial.data);
    return decision == DECISION_ALLOW;
}

static int answer(struct responder *responder)
{
    bool is_allowed = !responder->query.length || may_look_up(responder);
    int length = is_allowed ? ask_resolvers(responder) : -EACCES;

    buf_free(&responder->as_sent);
    if (length < 0 && !responder->query.length)
        return 0;
    if (length < 0) {
        dns_write_failure(&responder->query, is_allowed ? DNS_SERVER_FAILURE : DNS_NO_SUCH_NAME, responder->message);
        length = (int)responder->query.length;
    }
    return line_send(responder->client, responder->message, (size_t)length);
}

static atomic_uint queries_aside;

static void *answer_aside(void *context)
{
    struct responder *copy = context;

    (void)answer(copy);
    close(copy->client.fd);
    free(copy);
    queries_aside--;
    return NULL;
}

/* So that a slow answer holds up no other query on its socket. False if it is left to the caller. */
static bool start_aside(struct responder *responder)
{
    struct responder *copy = xcalloc(1, sizeof(*copy));

    memcpy(copy, responder, offsetof(struct responder, message));
    copy->client.fd = fcntl(responder->client.fd, F_DUPFD_CLOEXEC, 0);
    if (queries_aside++ < RESPONDER_LIMIT && copy->client.fd >= 0 && thread_start(answer_aside, copy) == 0) {
        responder->as_sent = (struct buf){ 0 };
        return true;
    }
    queries_aside--;
    fd_close(&copy->client.fd);
    free(copy);
    return false;
}

static int answer_one(struct responder *responder)
{
    int length = line_receive(responder->client, responder->message);

    if (length <= 0)
        return -EPIPE;
    if (dns_parse_query(responder->message, (size_t)length, &responder->query) < 0)
        responder->query.length = 0;
    if (responder->broker->network->is_restricted)
        return responder->query.length ? answer(responder) : -EPIPE;
    buf_add(&responder->as_sent, responder->message, (size_t)length);
    return !responder->client.is_stream && start_aside(responder) ? 0 : answer(responder);
}

static void responder_free(struct responder *responder)
{
    struct network *network = responder->broker->network;

    pthread_mutex_lock(&network->lock);
    map_remove(&network->responders, &responder->inode, sizeof(responder->inode));
    pthread_mutex_unlock(&network->lock);
    close(responder->client.fd);
    free(responder);
}

static void *respond(void *context)
{
    struct responder *responder = context;

    outside_leave();
    while (answer_one(responder) >= 0)
        if (responder->is_asking && poll(&(struct pollfd){ responder->client.fd, POLLIN, 0 }, 1, 0) <= 0)
            responder->is_asking = false;
    responder_free(responder);
    return NULL;
}

static int enrol(const struct responder *responder)
{
    struct network *network = responder->broker->network;

    LOCK_SCOPE(&network->lock);
    bool has_room = network->responders.count < RESPONDER_LIMIT;
    if (has_room)
        *(const struct responder **)map_put(&network->responders, &responder->inode, sizeof(responder->inode),
                                            sizeof(void *)) = responder;
    return has_room ? 0 : -EAGAIN;
}

int responder_start(struct request *request)
{
    bool is_stream = socket_option(request->socket, SO_TYPE) == SOCK_STREAM;
    struct descriptor_info info;
    struct stat st;
    int ends[2];

    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;
    int result = caller_fd_info(&request->caller, request->dir, &info);
    if (result < 0 || socketpair(AF_UNIX, (is_stream ? SOCK_STREAM : SOCK_SEQPACKET) | SOCK_CLOEXEC, 0, ends) < 0)
        return result < 0 ? result : -errno;

    AUTO_CLOSE int theirs = ends[1];
    struct responder *responder = xcalloc(1, sizeof(*responder));
    responder->broker = request->broker;
    responder->caller = request->caller;
    responder->client = (struct line){ ends[0], is_stream };
    responder->resolver = responder->upstream = request->address;
    responder->inode = fstat(theirs, &st) == 0 ? st.st_ino : 0;
    result = fcntl(theirs, F_SETFL, info.flags & O_NONBLOCK) < 0 ? -errno : enrol(responder);
    if (result == 0)
        result = thread_start(respond, responder);
    if (result < 0) {
        responder_free(responder);
        return result;
    }
    sockets_let_go(request);
    result = trapped_replace_fd(request, theirs, request->dir, info.flags & O_CLOEXEC);
    return result < 0 ? result : 0;
}

struct reception {
    const struct request *request;
    struct address resolver;
};

/* -ENOENT if the caller's socket does not lead to us, and -EBUSY while a question is open. */
static int find_resolver(struct reception *reception)
{
    const struct request *request = reception->request;
    struct network *network = request->broker->network;
    uint64_t inode = 0;

    LOCK_SCOPE(&network->lock);
    bool is_candidate = network->responders.count && sockets_inode(&request->caller, request->dir, &inode) == 0;
    const struct responder **found = is_candidate ? map_get(&network->responders, &inode, sizeof(inode)) : NULL;
    int result = !found ? -ENOENT : (*found)->is_asking ? -EBUSY : 0;
    if (found)
        reception->resolver = (*found)->resolver;
    return result;
}

static int await_answer(void *context)
{
    return find_resolver(context) == -EBUSY ? or_errno(pause()) : 0;
}

/*
 * musl and c-ares drop a reply that did not come from the resolver's address. Our end of the pair has no name, so the
 * kernel leaves the caller's buffer for it alone, and we fill it first.
 */
int op_receive(struct request *request)
{
    struct msghdr header = { .msg_name = (void *)(uintptr_t)request->data[0] };
    struct reception reception = { .request = request };
    const struct address *resolver = &reception.resolver;
    int result = find_resolver(&reception);

    if (result == -EBUSY)
        result = request_wait(request, await_answer, &reception);
    if (result < 0)
        return result == -ENOENT ? OUTCOME_PROCEED : result;
    result = request->op == OP_RECEIVE_MESSAGE
                 ? caller_read(&request->caller, request->data[0], &header, sizeof(header))
                 : caller_read(&request->caller, request->data[1], &header.msg_namelen, sizeof(header.msg_namelen));
    if (result == 0 && header.msg_name && header.msg_namelen >= resolver->length)
        (void)trapped_write(request, (uintptr_t)header.msg_name, &resolver->storage, resolver->length);
    return OUTCOME_PROCEED;
}

/* c-ares gives up on a socket whose own address is of another family than the resolver's. */
int op_socket_name(struct request *request)
{
    struct reception reception = { .request = request };
    socklen_t room = 0;

    if (find_resolver(&reception) == -ENOENT)
        return OUTCOME_PROCEED;
    struct address name = { .any.sa_family = reception.resolver.any.sa_family };
    name.length = name.any.sa_family == AF_INET ? sizeof(name.v4) : sizeof(name.v6);
    int result = caller_read(&request->caller, request->data[1], &room, sizeof(room));

    if (result == 0 && room)
        result = trapped_write(request, request->data[0], &name.storage, room < name.length ? room : name.length);
    return result < 0 ? result : trapped_write(request, request->data[1], &name.length, sizeof(name.length));
}
