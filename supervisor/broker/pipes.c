#include "broker/pipes.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "broker/dispatch.h"
#include "broker/pipe_threads.h"
#include "common/affinity.h"
#include "common/fdpass.h"
#include "common/wire.h"
#include "ops/trapped.h"

enum {
    PIPE_LIMIT = 128, /* Past this, a process makes plain calls. */
    INVITING_STREAK = 16,
};

struct channel {
    struct broker *broker;
    int fd;
    struct caller owner;
    struct process_cache known;
    int cpu;
    uint64_t cookie; /* Of the process's end. */
    unsigned streak; /* How many files it has opened for writing since another pipe did. */
};

static atomic_uint open_pipes;
/* Only this pipe may ask by a trapped call: writers that work side by side each keep to a thread of their own. */
static struct channel *_Atomic last_writer;
/* Held while such a call is served, so that its channel lasts. */
static pthread_mutex_t trap_lock = PTHREAD_MUTEX_INITIALIZER;

/* A path, and then any number of other strings. */
static int decode_strings(const char *payload, size_t length, struct request *request)
{
    if (length == 0 || payload[length - 1] != '\0' || strlen(payload) >= PATH_MAX)
        return -EINVAL;
    request->path = payload;
    request->names = payload + strlen(payload) + 1;
    request->names_length = (size_t)(payload + length - request->names);
    return 0;
}

static int decode_exec(const char *payload, size_t length, struct request *request)
{
    if (decode_strings(payload, length, request) < 0)
        return -EINVAL;
    for (const char *at = request->names; at < payload + length; at += strlen(at) + 1)
        strlist_add(&request->argv, at);
    /* The plain call follows, and is decided again. */
    request->is_tentative = true;
    return 0;
}

static int decode_fixed(const char *payload, size_t length, void *into, size_t size)
{
    if (length != size)
        return -EINVAL;
    memcpy(into, payload, size);
    return 0;
}

int pipes_decode(const char *message, size_t length, struct request *request, int *ret_cpu)
{
    struct wire_request head;

    if (length < sizeof(head))
        return -EINVAL;
    memcpy(&head, message, sizeof(head));
    const char *payload = message + sizeof(head);
    length -= sizeof(head);
    request->dir = head.dir;
    request->flags = head.flags;
    request->mode = head.mode;
    *ret_cpu = head.cpu;

    switch (head.op) {
    case WIRE_OPEN:
    case WIRE_OPEN_HEADER:
        request->wants_headers = head.op == WIRE_OPEN_HEADER;
        request->op = OP_OPEN;
        return head.flags & O_PATH ? -EINVAL : decode_strings(payload, length, request);
    case WIRE_READ_AHEAD:
        request->op = OP_READ_AHEAD;
        return decode_strings(payload, length, request);
    case WIRE_UNLINK:
        request->op = OP_REMOVE;
        return decode_strings(payload, length, request);
    case WIRE_LIST:
        request->op = OP_FILTER_NAMES;
        request->names = payload;
        request->names_length = length;
        return length && payload[length - 1] == '\0' ? 0 : -EINVAL;
    case WIRE_EXEC:
        request->op = OP_EXEC;
        return decode_exec(payload, length, request);
    case WIRE_CONNECT:
        if (length > sizeof(request->address.storage) || request->socket < 0)
            return -EINVAL;
        request->op = OP_CONNECT;
        request->address.length = (socklen_t)length;
        memcpy(&request->address.storage, payload, length);
        return 0;
    case WIRE_SET_MODE:
        request->op = OP_CHMOD;
        return length ? -EINVAL : 0;
    case WIRE_SET_OWNER:
        request->op = OP_CHOWN;
        return decode_fixed(payload, length, request->data, 2 * sizeof(*request->data));
    case WIRE_SET_TIMES:
        request->op = OP_SET_TIMES;
        return decode_fixed(payload, length, request->times, sizeof(request->times));
    default:
        return -EINVAL;
    }
}

static void follow_caller(struct channel *channel, int cpu)
{
    if (cpu != channel->cpu)
        affinity_move(0, cpu);
    channel->cpu = cpu;
}

static int end_hold(struct channel *channel)
{
    channel->streak = atomic_exchange(&last_writer, channel) == channel ? channel->streak + 1 : 0;
    struct wire_reply reply = { .result = channel->broker->wakes_in_place && channel->streak >= INVITING_STREAK
                                              ? WIRE_INVITED
                                              : 0 };

    return fdpass_send(channel->fd, &reply, sizeof(reply), -1, MSG_DONTWAIT);
}

/* Never waits: a process that does not read its replies loses its pipe. */
static int answer(struct channel *channel, struct request *request, int result, bool is_trapped)
{
    struct wire_reply reply = { result == OUTCOME_PROCEED ? WIRE_PLAIN : WIRE_DONE, result };
    bool holds = request->reply_fd >= 0 && wire_holds(request->flags) && !is_trapped;
    int fds[1 + WIRE_PREFETCH_LIMIT] = { request->reply_fd };
    size_t first_spare = request->reply_fd >= 0;
    struct parcel parcel = { { { &reply, sizeof(reply) }, { request->reply.data, request->reply.length } },
                             fds,
                             first_spare + request->prefetched_count,
                             0 };

    memcpy(fds + first_spare, request->prefetched, request->prefetched_count * sizeof(*fds));
    if (holds)
        reply.status = WIRE_HOLD;
    fd_close(&request->socket);
    result = fdpass_send_parcel(channel->fd, &parcel, MSG_DONTWAIT);
    request_free(request);
    return result == 0 && holds ? end_hold(channel) : result;
}

/* The pipe knows the process, not the thread. */
static bool needs_plain_call(const struct request *request)
{
    return request->path && strstr(request->path, "thread-self");
}

static int serve(struct request *request)
{
    int result = needs_plain_call(request) ? OUTCOME_PROCEED : dispatch_serve(request);

    if (result == 0 && request->wants_headers)
        headers_add_spares(request);
    /* Once its first thread has ended, a process seems to have no folder and no descriptors. Nothing was done. */
    return result == -ENOENT || result == -EBADF ? OUTCOME_PROCEED : result;
}

static void start_request(struct channel *channel, struct request *ret)
{
    request_init(ret, channel->broker, TRANSPORT_PIPE);
    ret->caller = channel->owner;
    ret->known = &channel->known;
}

static int serve_one(struct channel *channel)
{
    char message[sizeof(struct wire_request) + WIRE_PAYLOAD_LIMIT];
    struct request request;
    struct parcel parcel = { { { message, sizeof(message) } }, &request.socket, 1, 0 };
    int cpu = -1;

    start_request(channel, &request);
    int length = fdpass_receive_parcel(channel->fd, &parcel);
    /* A pipe can be passed on, but it speaks only for the process that it was made for. */
    if (length <= 0 || parcel.sender != channel->owner.pid ||
        pipes_decode(message, (size_t)length, &request, &cpu) < 0) {
        request_free(&request);
        return -EPIPE;
    }
    follow_caller(channel, cpu);
    return answer(channel, &request, serve(&request), false);
}

/* Some kernels repeat a trapped call if a signal comes just as it is received. Its first reply is then still unread. */
static bool may_trap(const struct channel *channel, const struct request *call, uint64_t cookie)
{
    int unread = 0;

    return channel && channel->owner.pid == call->caller.tid && channel->cookie == cookie && !(call->flags & O_PATH) &&
           ioctl(channel->fd, SIOCOUTQ, &unread) == 0 && !unread;
}

static int serve_trapped(struct channel *channel, const struct request *call, int dir)
{
    struct request request;

    start_request(channel, &request);
    request.op = OP_OPEN;
    request.dir = dir;
    request.path = call->path;
    request.flags = call->flags;
    request.mode = call->mode;
    /* The open may have been made, so the process has to find its pipe closed, and must not ask again. */
    if (answer(channel, &request, serve(&request), true) < 0)
        shutdown(channel->fd, SHUT_RDWR);
    return 0;
}

int pipes_serve_trapped(const struct request *call, int dir, uint64_t cookie)
{
    if (pthread_mutex_trylock(&trap_lock) != 0)
        return -EAGAIN;
    struct channel *channel = last_writer;
    int result = may_trap(channel, call, cookie) ? serve_trapped(channel, call, dir) : -EAGAIN;

    pthread_mutex_unlock(&trap_lock);
    return result;
}

static void channel_free(struct channel *channel)
{
    fd_close(&channel->fd);
    fd_close(&channel->owner.folder);
    free(channel->known.program);
    free(channel);
    open_pipes--;
}

static void serve_pipe(void *context)
{
    while (serve_one(context) == 0)
        continue;
    /* No new trapped call is to find the channel, and one that has must end first. */
    atomic_compare_exchange_strong(&last_writer, &(struct channel *){ context }, NULL);
    pthread_mutex_lock(&trap_lock);
    pthread_mutex_unlock(&trap_lock);
    channel_free(context);
}

static uint32_t own_filter_count(void)
{
    static _Atomic uint32_t count_plus_one;
    struct caller_status status;

    if (!count_plus_one && caller_status(&(struct caller){ 0 }, &status) == 0)
        count_plus_one = status.filters + 1;
    return count_plus_one - 1;
}

static int channel_start(struct channel *channel, struct request *request)
{
    struct caller_status status;
    char folder[32];
    int ends[2], on = 1;
    int result = caller_status(&request->caller, &status);

    if (result < 0)
        return result;
    /* A filter of the program's own may kill it for the calls that the shim would make. */
    if (status.filters != own_filter_count() + 1)
        return -EPERM;
    snprintf(folder, sizeof(folder), "/proc/%d", status.pid);
    channel->owner = (struct caller){ status.pid, status.pid, open(folder, O_PATH | O_CLOEXEC) };
    if (channel->owner.folder < 0 || !trapped_is_live(request) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -EAGAIN;

    AUTO_CLOSE int theirs = ends[1];
    char program[PATH_MAX];
    if (channel->broker->session->ledger && caller_program(&channel->owner, program) == 0)
        channel->known.program = xstrdup(program);
    channel->fd = ends[0];
    getsockopt(theirs, SOL_SOCKET, SO_COOKIE, &channel->cookie, &(socklen_t){ sizeof(channel->cookie) });
    result = or_errno(setsockopt(channel->fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)));
    if (result == 0)
        result = pipe_thread_assign(channel->fd, serve_pipe, channel);
    return result < 0 ? result : request_reply_fd(request, fd_take(&theirs), true);
}

int pipes_open(struct request *request)
{
    struct channel *channel = xcalloc(1, sizeof(*channel));

    *channel = (struct channel){ .broker = request->broker, .fd = -1, .owner.folder = -1, .cpu = -1 };
    int result = open_pipes++ < PIPE_LIMIT ? channel_start(channel, request) : -EAGAIN;
    if (result < 0)
        channel_free(channel);
    return result;
}
