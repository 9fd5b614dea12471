#include "gate/child.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/file.h"

#define MAX_OUTPUT ((size_t)64 << 10)
#define STOP_SIGNAL SIGHUP
#define ALIVE_FD 3

struct pipe_ends {
    int ours;
    int theirs;
};

struct plumbing {
    int input;
    struct pipe_ends output;
    struct pipe_ends alive; /* Closes when the watcher exits; `output` may be held open by a daemon. */
};

static void plumbing_close(struct plumbing *plumbing)
{
    fd_close(&plumbing->input);
    fd_close(&plumbing->output.ours);
    fd_close(&plumbing->output.theirs);
    fd_close(&plumbing->alive.ours);
    fd_close(&plumbing->alive.theirs);
}

static int pipe_open(struct pipe_ends *ret)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    *ret = (struct pipe_ends){ ends[0], ends[1] };
    return 0;
}

/* The input is a file in memory, so a child that never reads it holds nothing up. */
static int plumbing_open(struct plumbing *plumbing, const struct buf *input)
{
    plumbing->input = memfd_create("pegg-question", MFD_CLOEXEC);
    int result = or_errno(plumbing->input);

    if (result >= 0 && input)
        result = fd_write_all(plumbing->input, input->data, input->length);
    if (result >= 0)
        result = or_errno(lseek(plumbing->input, 0, SEEK_SET));
    if (result >= 0)
        result = pipe_open(&plumbing->output);
    return result < 0 ? result : pipe_open(&plumbing->alive);
}

static int status_of(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

static _Noreturn void execute(const struct child *child, pid_t watcher)
{
    sigset_t none;

    sigemptyset(&none);
    close(ALIVE_FD);
    if (child->silent)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == watcher &&
        chdir(child->folder) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execve(child->argv[0], (char *const *)child->argv, child->environment ? child->environment : environ);
    _exit(EXIT_NOT_FOUND);
}

/*
 * PDEATHSIG reaches one generation, and an approver is a shell with children. So a watcher stands between: it takes the
 * signal, which is blocked, and ends the whole process group.
 */
static _Noreturn void watch(const struct child *child, const struct plumbing *plumbing, pid_t supervisor)
{
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, STOP_SIGNAL) < 0 || getppid() != supervisor ||
        dup2(plumbing->input, STDIN_FILENO) < 0 || dup2(plumbing->output.theirs, STDOUT_FILENO) < 0 ||
        dup2(plumbing->alive.theirs, ALIVE_FD) < 0)
        _exit(EXIT_CANNOT_START);
    closefrom(ALIVE_FD + 1);

    pid_t watcher = getpid(), pid = fork();
    if (pid == 0)
        execute(child, watcher);
    if (pid < 0)
        _exit(EXIT_CANNOT_START);
    setpgid(pid, pid);

    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, STOP_SIGNAL);
    for (;;) {
        int status;

        if (sigwaitinfo(&awaited, NULL) == STOP_SIGNAL) {
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL);
        }
        pid_t ended = waitpid(pid, &status, WNOHANG);
        if (ended != 0)
            _exit(ended == pid ? status_of(status) : EXIT_CANNOT_START);
    }
}

static pid_t start(const struct child *child, struct plumbing *plumbing)
{
    pid_t supervisor = getpid();
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = or_errno(fork());
    if (pid == 0)
        watch(child, plumbing, supervisor);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    fd_close(&plumbing->output.theirs);
    fd_close(&plumbing->alive.theirs);
    return pid;
}

/* Reads until the watcher has gone and the pipe is empty. */
static int collect(struct plumbing *plumbing, int cancel_fd, int64_t timeout_ms, struct buf *output)
{
    int64_t deadline = monotonic_ms() + timeout_ms;

    for (bool ended = false;;) {
        struct pollfd fds[] = {
            { .fd = cancel_fd, .events = POLLIN },
            { .fd = plumbing->output.ours, .events = POLLIN },
            { .fd = plumbing->alive.ours, .events = POLLIN },
        };
        int64_t left = timeout_ms ? deadline - monotonic_ms() : INT_MAX;

        if (left <= 0)
            return -ETIMEDOUT;
        if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_LEN(fds), left < INT_MAX ? (int)left : INT_MAX)) < 0)
            return -errno;
        if (fds[0].revents)
            return -ECANCELED;
        if (ended && !fds[1].revents)
            return 0;
        ended = fds[2].revents != 0;
        if (!fds[1].revents)
            continue;

        char chunk[4096];
        ssize_t got = read(plumbing->output.ours, chunk, sizeof(chunk));
        if (got > 0)
            buf_add(output, chunk, (size_t)got);
        else
            fd_close(&plumbing->output.ours);
        if (output->length > MAX_OUTPUT)
            return -EFBIG;
    }
}

static int run(const struct child *child, int cancel_fd, struct buf *output)
{
    AUTO(plumbing_close) struct plumbing plumbing = { -1, { -1, -1 }, { -1, -1 } };
    int result = plumbing_open(&plumbing, child->input);
    int status;

    if (result < 0)
        return result;
    pid_t pid = start(child, &plumbing);
    if (pid < 0)
        return pid;
    result = collect(&plumbing, cancel_fd, child->timeout_ms, output);
    if (result < 0)
        kill(pid, STOP_SIGNAL);
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return -errno;
    return result < 0 ? result : status_of(status);
}

/* Counts a child in, and returns the descriptor that tells of a cancellation. */
static int admit(struct children *children)
{
    LOCK_SCOPE(&children->lock);
    if (children->cancel_fd < 0 && !children->cancelled)
        children->cancel_fd = or_errno(eventfd(0, EFD_CLOEXEC));
    int result = children->cancelled ? -ECANCELED : children->cancel_fd;
    if (result >= 0)
        children->running++;
    return result;
}

int child_run(struct children *children, const struct child *child, struct buf *output)
{
    int cancel_fd = admit(children);

    if (cancel_fd < 0)
        return cancel_fd;
    int result = run(child, cancel_fd, output);
    LOCK_SCOPE(&children->lock);
    children->running--;
    pthread_cond_broadcast(&children->gone);
    return result;
}

void children_cancel(struct children *children)
{
    LOCK_SCOPE(&children->lock);
    children->cancelled = true;
    if (children->cancel_fd >= 0)
        eventfd_write(children->cancel_fd, 1);
    while (children->running > 0)
        pthread_cond_wait(&children->gone, &children->lock);
    fd_close(&children->cancel_fd);
}
