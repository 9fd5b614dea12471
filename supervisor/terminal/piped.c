/*
 * In `pegg-run CMD | tee log` the command's stdout reaches the screen through another program, and could paint over a
 * prompt from there. So where a prompt is possible that pipe is relayed too: unchanged, but held while one is pending.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/patience.h"
#include "proc/thread.h"
#include "terminal/relay.h"

enum {
    PIECE_SIZE = 64 * 1024,
    DOWNSTREAM_MS = 150, /* For the next program to show what it was last given. */
};

int piped_open(struct terminal *terminal)
{
    struct piped *piped = &terminal->piped;
    struct stat st;
    int ends[2];

    *piped = (struct piped){ .inlet = -1, .outlet = -1 };
    if (!terminal->device->controlling || !terminal->device->standard[STDERR_FILENO] || fstat(STDOUT_FILENO, &st) < 0 ||
        !S_ISFIFO(st.st_mode))
        return 0;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    piped->outlet = ends[0];
    piped->inlet = ends[1];
    return 0;
}

/* A piece at a time, so an escape at its edge is taken at its worst. */
static bool may_set_colours(const char *bytes, size_t length)
{
    const char *end = bytes + length;

    for (const char *at = bytes; (at = memchr(at, '\033', (size_t)(end - at))); at++)
        if (at + 1 == end || at[1] != '[')
            return true;
    return bytes[0] == '\x9d' || memmem(bytes, length, "\xc2\x9d", 2);
}

static bool pass_on(struct terminal *terminal, const char *bytes, size_t length)
{
    struct piped *piped = &terminal->piped;

    pthread_mutex_lock(&terminal->lock);
    while (terminal->asking)
        pthread_cond_wait(&terminal->changed, &terminal->lock);
    piped->colours = piped->colours || may_set_colours(bytes, length);
    piped->passed_at = monotonic_ms();
    pthread_mutex_unlock(&terminal->lock);
    return fd_write_waiting(STDOUT_FILENO, bytes, length) == 0;
}

static void *run(void *context)
{
    struct terminal *terminal = context;
    struct piped *piped = &terminal->piped;
    struct pollfd slots[] = { { .fd = piped->outlet, .events = POLLIN }, { .fd = STDOUT_FILENO } };
    char bytes[PIECE_SIZE];

    while (TEMP_FAILURE_RETRY(poll(slots, ARRAY_LEN(slots), -1)) > 0 && !slots[1].revents) {
        piped->reads++;
        ssize_t got = read(piped->outlet, bytes, sizeof(bytes));

        if (got <= 0 || !pass_on(terminal, bytes, (size_t)got))
            break;
        piped->writes++;
    }
    /* If the reader has gone, the command now gets its SIGPIPE. */
    LOCK_SCOPE(&terminal->lock);
    fd_close(&piped->outlet);
    piped->running = false;
    pthread_cond_broadcast(&terminal->changed);
    return NULL;
}

int piped_start(struct terminal *terminal)
{
    struct piped *piped = &terminal->piped;

    if (piped->outlet < 0)
        return 0;
    piped->running = true;

    int result = thread_start(run, terminal);
    if (result < 0)
        piped->running = false;
    return result;
}

int64_t piped_settled_at(const struct terminal *terminal)
{
    return terminal->piped.passed_at + DOWNSTREAM_MS;
}

void piped_finish(struct terminal *terminal)
{
    fd_close(&terminal->piped.inlet);
    while (terminal->piped.running && !patience_is_over(terminal->piped.passed_at)) {
        struct timespec until;

        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        pthread_cond_timedwait(&terminal->changed, &terminal->lock, &until);
    }
}

void piped_catch_up(struct terminal *terminal)
{
    struct piped *piped = &terminal->piped;
    /* One piece may be under way, and the next takes all that the pipe holds. */
    unsigned enough = piped->reads + 1;

    while (piped->running && piped->writes < enough && !patience_is_over(piped->passed_at) &&
           (tty_has_input(piped->outlet) || piped->writes != piped->reads)) {
        pthread_mutex_unlock(&terminal->lock);
        usleep(1000);
        pthread_mutex_lock(&terminal->lock);
    }
}
