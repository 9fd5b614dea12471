#include "broker/pipes.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>

#include "broker/dispatch.h"
#include "common/fdpass.h"
#include "common/file.h"
#include "common/spin.h"
#include "common/wire.h"
#include "ops/trapped.h"
#include "proc/cpu_quota.h"
#include "proc/outside.h"
#include "proc/thread.h"
#include "state/store.h"

enum {
    PIPE_LIMIT = 128,      /* Past this, a process makes plain calls. */
    BUSY_NS = 1000 * 1000, /* For this long, a machine that was busy is taken to be. */
};

struct channel {
    struct broker *broker;
    int fd;
    struct caller owner;
    struct process_cache known;
    char program[PATH_MAX];
    bool has_idle_core;
    int64_t load_seen_ns;
};

static atomic_uint open_pipes;
static int load_file, core_count;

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

int pipes_decode(const char *message, size_t length, struct request *request)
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

    switch (head.op) {
    case WIRE_OPEN:
        request->op = OP_OPEN;
        return head.flags & O_PATH ? -EINVAL : decode_strings(payload, length, request);
    case WIRE_READ_AHEAD:
        request->op = OP_READ_AHEAD;
        return decode_strings(payload, length, request);
    case WIRE_PEER_LINK:
        request->op = OP_PEER_LINK;
        return decode_strings(payload, length, request);
    case WIRE_MEASURE:
        request->op = OP_MEASURE;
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
    default:
        return -EINVAL;
    }
}

/* Under a quota, as in many containers, an idle core's time is not free. */
static void count_cores(void)
{
    AUTO_BUF struct buf groups = { 0 };
    cpu_set_t cores;

    load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    file_read_at(AT_FDCWD, "/proc/self/cgroup", 0, SIZE_MAX, &groups);
    if (!cpu_quota_applies(buf_str(&groups), "/sys/fs/cgroup") && sched_getaffinity(0, sizeof(cores), &cores) == 0)
        core_count = CPU_COUNT(&cores);
}

/* Until it has its reply, the asker is among the machine's running threads only if it was told to spin. */
static void look_at_load(struct channel *channel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    char text[64] = "", running[8];

    if (now - channel->load_seen_ns < (channel->has_idle_core ? (int64_t)SPIN_NS : BUSY_NS))
        return;
    pthread_once(&once, count_cores);
    channel->load_seen_ns = now;
    channel->has_idle_core = core_count > 1 && pread(load_file, text, sizeof(text) - 1, 0) > 0 &&
                             sscanf(text, "%*s %*s %*s %7[0-9]", running) == 1 &&
                             strtol(running, NULL, 10) + !channel->has_idle_core <= core_count;
}

/* Never waits: a process that does not read its replies loses its pipe. */
static int answer(struct channel *channel, struct request *request, int result)
{
    bool gives_writer = request->reply_fd >= 0 && (request->flags & (O_ACCMODE | O_CREAT)) != O_RDONLY;

    look_at_load(channel);
    request->has_idle_core = channel->has_idle_core;
    fd_close(&request->socket);
    if (gives_writer)
        path_locks_begin_handover(channel->broker->locks);
    result = request_send(request, result == OUTCOME_PROCEED ? WIRE_PLAIN : WIRE_DONE, result);
    request_free(request);
    if (gives_writer)
        path_locks_end_handover(channel->broker->locks);
    return result;
}

/* The pipe knows the process, not the thread. */
static bool needs_plain_call(const struct request *request)
{
    return request->path && strstr(request->path, "thread-self");
}

static int serve(struct request *request)
{
    int result = needs_plain_call(request) ? OUTCOME_PROCEED : dispatch_serve(request);

    /* Once its first thread has ended, a process seems to have no folder and no descriptors. Nothing was done. */
    return result == -ENOENT || result == -EBADF ? OUTCOME_PROCEED : result;
}

static int serve_one(struct channel *channel)
{
    char message[sizeof(struct wire_request) + WIRE_PAYLOAD_LIMIT];
    struct request request;
    struct parcel parcel = { { { message, sizeof(message) } }, &request.socket, 1, 0 };

    request_init(&request, channel->broker, TRANSPORT_PIPE);
    request.caller = channel->owner;
    request.known = &channel->known;
    request.pipe = channel->fd;
    request.has_idle_core = channel->has_idle_core;
    if (channel->has_idle_core)
        spin_until_readable(channel->fd);
    int length = fdpass_receive_parcel(channel->fd, &parcel);
    /* A pipe can be passed on, but it speaks only for the process that it was made for. */
    if (length <= 0 || parcel.sender != channel->owner.pid || pipes_decode(message, (size_t)length, &request) < 0) {
        request_free(&request);
        return -EPIPE;
    }
    return answer(channel, &request, serve(&request));
}

static void channel_free(struct channel *channel)
{
    fd_close(&channel->fd);
    fd_close(&channel->owner.folder);
    free(channel);
    open_pipes--;
}

static void *serve_pipe(void *context)
{
    outside_leave();
    while (serve_one(context) == 0)
        continue;
    channel_free(context);
    return NULL;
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
    channel->owner = (struct caller){ status.pid, status.pid, .folder = open(folder, O_PATH | O_CLOEXEC) };
    if (channel->owner.folder < 0 || !trapped_is_live(request) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -EAGAIN;

    AUTO_CLOSE int theirs = ends[1];
    if (caller_program(&channel->owner, channel->program) == 0)
        channel->owner.program = channel->program;
    channel->fd = ends[0];
    result = or_errno(setsockopt(channel->fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)));
    if (result == 0)
        result = thread_start(serve_pipe, channel);
    return result < 0 ? result : request_reply_fd(request, fd_take(&theirs), true);
}

int pipes_open(struct request *request)
{
    struct channel *channel = xcalloc(1, sizeof(*channel));

    *channel = (struct channel){ .broker = request->broker, .fd = -1, .owner.folder = -1 };
    int result = open_pipes++ < PIPE_LIMIT ? channel_start(channel, request) : -EAGAIN;
    if (result < 0)
        channel_free(channel);
    return result;
}
