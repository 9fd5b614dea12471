#include "broker/listener.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/time.h>
#include <utime.h>

#include "broker/calls.h"
#include "broker/dispatch.h"
#include "broker/pipes.h"
#include "broker/refusals.h"
#include "common/wire.h"
#include "ops/trapped.h"

enum {
    DATAGRAM_LIMIT = 65535,
};

static int copy_times(struct request *request)
{
    union {
        struct utimbuf seconds;
        struct timeval micro[2];
    } given;
    struct timespec *times = request->times;

    if (!request->data[0]) {
        times[0].tv_nsec = times[1].tv_nsec = UTIME_NOW;
        return 0;
    }
    if (request->form == FORM_TIMESPECS)
        return caller_read(&request->caller, request->data[0], times, sizeof(request->times));

    bool is_seconds = request->form == FORM_UTIMBUF;
    int result =
        caller_read(&request->caller, request->data[0], &given, is_seconds ? sizeof(given.seconds) : sizeof(given));
    for (size_t i = 0; result == 0 && i < 2; i++) {
        if (is_seconds)
            times[i].tv_sec = i ? given.seconds.modtime : given.seconds.actime;
        else if (given.micro[i].tv_usec < 0 || given.micro[i].tv_usec >= 1000000)
            result = -EINVAL;
        else
            TIMEVAL_TO_TIMESPEC(&given.micro[i], &times[i]);
    }
    return result;
}

static int copy_bytes(struct request *request, uint64_t address, size_t length)
{
    int result = caller_read(&request->caller, address, buf_reserve(&request->bytes, length), length);

    buf_set_length(&request->bytes, length);
    return result;
}

static int copy_address(struct request *request, uint64_t address, uint64_t length)
{
    if ((uint32_t)length > sizeof(request->address.storage))
        return -EINVAL;
    request->address.length = (socklen_t)length;
    return caller_read(&request->caller, address, &request->address.storage, request->address.length);
}

static int copy_own_arguments(struct request *request)
{
    const uint64_t *data = request->data;

    switch (request->op) {
    case OP_EXEC:
        return caller_read_strings(&request->caller, data[0], &request->argv);
    case OP_SET_TIMES:
        return copy_times(request);
    case OP_SET_XATTR:
        return data[1] > XATTR_SIZE_MAX ? -E2BIG : copy_bytes(request, data[0], data[1]);
    case OP_CONNECT:
    case OP_BIND:
        return copy_address(request, data[0], data[1]);
    case OP_SEND_TO: {
        /* One byte too many is enough for the kernel to refuse a datagram, and nothing else is sent from here. */
        int result = copy_bytes(request, data[0], data[1] > DATAGRAM_LIMIT ? DATAGRAM_LIMIT + 1 : data[1]);

        return result < 0 ? result : copy_address(request, data[3], data[4]);
    }
    default:
        return 0;
    }
}

static int copy_arguments(struct request *request, const struct call *call, const struct seccomp_data *raw,
                          char paths[2][PATH_MAX])
{
    const __u64 *args = raw->args;
    int result = 0;

    request->op = call->op;
    request->form = call->form;
    request->dir = call->dir ? (int)args[call->dir - 1] : AT_FDCWD;
    request->dir2 = call->dir2 ? (int)args[call->dir2 - 1] : AT_FDCWD;
    request->flags = call->implied_flags | (call->flags ? (int)args[call->flags - 1] : 0);
    request->mode = call->mode ? (mode_t)args[call->mode - 1] : 0;
    for (size_t i = 0; call->data && i < ARRAY_LEN(request->data) && call->data + i <= ARRAY_LEN(raw->args); i++)
        request->data[i] = args[call->data - 1 + i];

    /* Only the calls that set times take a null path to mean their descriptor. */
    if (call->path && (args[call->path - 1] || call->op != OP_SET_TIMES || request->dir == AT_FDCWD)) {
        request->path = paths[0];
        result = caller_read_string(&request->caller, args[call->path - 1], paths[0], PATH_MAX);
    }
    if (result == 0 && call->path2) {
        request->path2 = paths[1];
        result = caller_read_string(&request->caller, args[call->path2 - 1], paths[1], PATH_MAX);
    }
    if (result == 0)
        result = copy_own_arguments(request);
    return result == 0 && !trapped_is_live(request) ? -ESRCH : result;
}

static struct seccomp_notif_resp conclude(struct request *request, int result)
{
    struct seccomp_notif_resp response = { .id = request->id };

    /* Ours is closed before the caller resumes: a program that it has just written would be busy otherwise. */
    if (request->reply_fd >= 0)
        result = trapped_add_fd(request, request->reply_fd, request->reply_cloexec);
    request_free(request);
    if (result == OUTCOME_PROCEED)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        response.error = result;
    else
        response.val = result;
    return response;
}

static int serve(struct request *request)
{
    if (request->op == OP_OPEN && request->dir == WIRE_PIPE_DIR)
        return pipes_open(request);
    return dispatch_serve(request);
}

struct seccomp_notif_resp listener_serve(struct broker *broker, const struct seccomp_notif *notification)
{
    const struct call *call = call_find(notification->data.nr);
    char paths[2][PATH_MAX];
    struct request request;

    request_init(&request, broker, TRANSPORT_SECCOMP);
    request.id = notification->id;
    request.caller.tid = (pid_t)notification->pid;
    bool shows_refused = broker->decider->config->show_refused;
    int result = shows_refused ? refusal_of(&notification->data) : 0;

    if (result == 0)
        result = call && request.caller.tid > 0 ? copy_arguments(&request, call, &notification->data, paths) : -ENOSYS;
    if (result == 0)
        result = serve(&request);
    if (shows_refused)
        refusal_show(&request, &notification->data, result);
    return conclude(&request, result);
}
