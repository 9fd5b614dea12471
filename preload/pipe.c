#include "preload/pipe.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/fdpass.h"
#include "common/util.h"
#include "preload/hook.h"

enum {
    /* Far above what programs use, and below what select() can take. */
    PREFERRED_FD = 1000,
    /* Growing the descriptor table past this takes milliseconds once there are threads. */
    SMALL_TABLE_FD = 59,
};

extern char __libc_single_threaded __attribute__((weak));
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library)
    __attribute__((weak));

static struct {
    pid_t process; /* After vfork or a raw clone this is not the caller, who then leaves all of this alone. */
    atomic_bool is_busy;
    atomic_bool gave_up;
    int fd; /* 0 until there is one. */
    uint64_t cookie;
} state;

/* The program may have closed our descriptor, and opened one of its own under the number. */
static uint64_t cookie_of(int fd)
{
    uint64_t cookie = 0;

    RAW(getsockopt, fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){ sizeof(cookie) });
    return cookie;
}

static void drop(void)
{
    if (state.fd && cookie_of(state.fd) == state.cookie)
        RAW(close, state.fd);
    state.fd = 0;
}

static void after_fork(void)
{
    drop();
    state.process = (pid_t)RAW(getpid, 0);
    state.is_busy = false;
}

__attribute__((constructor)) static void start(void)
{
    state.process = (pid_t)RAW(getpid, 0);
    if (__register_atfork)
        __register_atfork(NULL, NULL, after_fork, NULL);
}

static bool acquire(void)
{
    long given = RAW(openat, WIRE_PIPE_DIR, "", O_CLOEXEC);

    if (given < 0) {
        state.gave_up = given != -EINTR && given != -EMFILE;
        return false;
    }
    bool is_alone = &__libc_single_threaded && __libc_single_threaded;
    long moved = RAW(fcntl, given, F_DUPFD_CLOEXEC, is_alone ? PREFERRED_FD : SMALL_TABLE_FD);
    RAW(close, given);
    state.gave_up = moved < 0;
    state.fd = moved < 0 ? 0 : (int)moved;
    state.cookie = cookie_of(state.fd);
    return moved >= 0;
}

static int receive(struct wire_reply *ret, int *ret_fd, bool cloexec)
{
    int length = fdpass_receive(state.fd, ret, sizeof(*ret), ret_fd, NULL);

    if (*ret_fd >= 0 && !cloexec)
        RAW(fcntl, *ret_fd, F_SETFD, 0);
    return length == sizeof(*ret) ? 0 : -EIO;
}

static bool exchange(struct question *question, long *ret)
{
    struct iovec parts[] = { { &question->head, sizeof(question->head) },
                             { (void *)question->payload, question->length } };
    struct wire_reply reply, release;
    int fd = -1, none = -1;

    question->head.cpu = sched_getcpu();
    if (fdpass_send_parts(state.fd, parts, ARRAY_LEN(parts), question->fd, 0) < 0)
        return false;
    /* With no reply we cannot know what was done, and must not do it twice. */
    *ret = receive(&reply, &fd, question->head.flags & O_CLOEXEC);
    if (*ret < 0) {
        drop();
        return true;
    }
    if (reply.status == WIRE_HOLD)
        (void)receive(&release, &none, true);
    *ret = reply.result < 0 || question->head.op != WIRE_OPEN ? reply.result : fd >= 0 ? fd : -EMFILE;
    return reply.status != WIRE_PLAIN;
}

bool pipe_ask(struct question *question, long *ret)
{
    /* Another thread, or the code that a signal handler interrupted, may be in mid-question. */
    if (state.gave_up || state.process != RAW(getpid, 0) || atomic_exchange(&state.is_busy, true))
        return false;
    int saved = errno;
    bool is_answered = ((state.fd && cookie_of(state.fd) == state.cookie) || acquire()) && exchange(question, ret);

    errno = saved;
    state.is_busy = false;
    return is_answered;
}

bool pipe_is_open(void)
{
    return state.fd && !state.gave_up;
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
