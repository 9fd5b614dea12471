#include "preload/pipe.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "common/fdpass.h"
#include "common/spin.h"
#include "common/util.h"
#include "preload/hook.h"

enum {
    /* Far above what programs use, and below what select() can take. */
    PREFERRED_FD = 1000,
    /* Growing the descriptor table past 64 takes milliseconds once there are threads. */
    SMALL_TABLE_FD = 52,
    /* A process with threads has one for each core, up to this. */
    PIPE_COUNT = 8,
};

extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library)
    __attribute__((weak));

struct pipe {
    atomic_bool is_busy;
    int fd; /* 0 until there is one. */
    uint64_t cookie;
    bool may_spin;
    bool (*_Atomic take_part)(void); /* Set while parts of a reply are to come. */
};

static struct {
    pid_t process; /* After vfork or a raw clone this is not the caller, who then leaves all of this alone. */
    atomic_bool gave_up;
    atomic_bool has_large_table;
    struct pipe pipes[PIPE_COUNT];
} state;

static uint64_t cookie_of(int fd)
{
    uint64_t cookie = 0;

    RAW(getsockopt, fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) });
    return cookie;
}

/* The program may have closed our descriptor, and opened one of its own under the number. */
static bool is_intact(const struct pipe *pipe)
{
    return pipe->fd && cookie_of(pipe->fd) == pipe->cookie;
}

static void drop(struct pipe *pipe)
{
    if (is_intact(pipe))
        RAW(close, pipe->fd);
    pipe->fd = 0;
}

static void after_fork(void)
{
    for (struct pipe *pipe = state.pipes; pipe < state.pipes + PIPE_COUNT; pipe++) {
        if (!state.gave_up)
            drop(pipe);
        pipe->is_busy = false;
    }
    state.process = (pid_t)RAW(getpid, 0);
}

__attribute__((constructor)) static void start(void)
{
    state.process = (pid_t)RAW(getpid, 0);
    if (__register_atfork)
        __register_atfork(NULL, NULL, after_fork, NULL);
}

static bool acquire(struct pipe *pipe)
{
    long given = RAW(openat, WIRE_PIPE_DIR, "", O_CLOEXEC);

    if (given < 0) {
        state.gave_up = given != -EINTR && given != -EMFILE;
        return false;
    }
    if (hook_is_alone())
        state.has_large_table = true;
    long moved = RAW(fcntl, given, F_DUPFD_CLOEXEC, state.has_large_table ? PREFERRED_FD : SMALL_TABLE_FD);
    RAW(close, given);
    state.gave_up = moved < 0;
    pipe->fd = moved < 0 ? 0 : (int)moved;
    pipe->cookie = cookie_of(pipe->fd);
    pipe->take_part = NULL;
    return moved >= 0;
}

static bool send_question(const struct pipe *pipe, struct question *question)
{
    struct parcel out = { { { &question->head, sizeof(question->head) },
                            { (void *)question->payload, question->length } },
                          &question->socket,
                          question->head.op == WIRE_CONNECT,
                          0 };

    return fdpass_send_parcel(pipe->fd, &out, 0) == 0;
}

static bool take_reply(struct pipe *pipe, struct question *question, long *ret)
{
    struct wire_reply reply = { 0 };
    int fd = -1, *fds = question->fds ? question->fds : &fd;
    struct parcel in = { { { &reply, sizeof(reply) }, { question->extra, question->extra_length } },
                         fds,
                         question->fds ? question->fd_count : 1,
                         0 };

    if (pipe->may_spin)
        spin_until_readable(pipe->fd);
    int length = fdpass_receive_parcel(pipe->fd, &in);
    pipe->may_spin = reply.has_idle_core;
    pipe->take_part = reply.status == WIRE_PART ? question->take_part : NULL;
    question->fd_count = in.fd_count;
    question->extra_length = length < (int)sizeof(reply) ? 0 : (size_t)length - sizeof(reply);
    /* With no reply we cannot know what was done, and must not do it twice. */
    if (length < (int)sizeof(reply)) {
        drop(pipe);
        reply.result = -EIO;
    }
    bool is_open = question->head.op == WIRE_OPEN;
    *ret = reply.result < 0 || !is_open ? reply.result : in.fd_count ? fds[0] : -EMFILE;
    if (in.fd_count && is_open && !(question->head.flags & O_CLOEXEC))
        RAW(fcntl, fds[0], F_SETFD, 0);
    return reply.status != WIRE_PLAIN;
}

bool pipe_ask(struct question *question, long *ret)
{
    bool is_next = question->head.op == PIPE_NEXT_PART, is_answered = false;

    if (state.gave_up || (is_next && !state.pipes[0].take_part) || state.process != RAW(getpid, 0))
        return false;
    int saved = errno;
    struct pipe *pipe = &state.pipes[is_next || hook_is_alone() ? 0 : (unsigned)sched_getcpu() % PIPE_COUNT];

    for (bool (*take_part)(void) = pipe->take_part; !is_next && take_part && take_part();)
        continue;
    /* Another thread, or the code that a signal handler interrupted, may be in mid-question. */
    if (!atomic_exchange(&pipe->is_busy, true)) {
        bool is_ours = is_intact(pipe);

        if (is_ours && pipe->take_part ? is_next
                                       : !is_next && (is_ours || acquire(pipe)) && send_question(pipe, question))
            is_answered = take_reply(pipe, question, ret);
        pipe->is_busy = false;
    }
    errno = saved;
    return is_answered;
}

bool pipe_is_open(void)
{
    for (const struct pipe *pipe = state.pipes; pipe < state.pipes + PIPE_COUNT; pipe++)
        if (pipe->fd)
            return !state.gave_up;
    return false;
}

void pipe_give_up(void)
{
    if (state.process == RAW(getpid, 0))
        state.gave_up = true;
}

bool pipe_has_given_up(void)
{
    return state.gave_up;
}
