/*
 * Stderr is shared with other programs, so it cannot be made non-blocking, and no test beforehand says that a write
 * will not block. Lines are therefore queued, and a thread that holds no lock writes them.
 */
#include "common/notice.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <termios.h>
#include <time.h>

#include "common/file.h"
#include "common/text.h"

#define OVERFLOW_LINE "pegg-run: lines are left out here, because nothing was reading stderr\n"

enum {
    QUEUE_LIMIT = 8 * 1024 * 1024,
    HELD_LIMIT = 64 * 1024,
    STEP_MS = 10,
    WAIT_STEPS = 50,
    STACK_SIZE = 256 * 1024,
    LATE_SECONDS = 600, /* How long the lines that outlast pegg-run wait for their reader. */
};

static atomic_int destination = STDERR_FILENO;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    struct buf lines; /* The first stays until it has been written. */
    struct buf held;
    bool spares_screen;
    char *last; /* The latest text. */
    bool has_writer;
    bool is_behind; /* Somebody has waited in vain since the queue was last empty. */
} queue = { .lock = PTHREAD_MUTEX_INITIALIZER, .emptied = PTHREAD_COND_INITIALIZER };

static bool has_room(void)
{
    return poll(&(struct pollfd){ .fd = destination, .events = POLLOUT }, 1, 0) != 0;
}

static size_t line_length(const char *text)
{
    return strcspn(text, "\n") + 1;
}

/* Called with the lock, which it lets go of for the write. */
static void write_first_line(void)
{
    size_t length = line_length(queue.lines.data);
    AUTO_FREE char *line = xstrndup(queue.lines.data, length);

    pthread_mutex_unlock(&queue.lock);
    (void)fd_write_waiting(destination, line, length);
    pthread_mutex_lock(&queue.lock);
    buf_drop(&queue.lines, length);
}

static void *write_lines(void *unused)
{
    LOCK_SCOPE(&queue.lock);
    while (queue.lines.length)
        write_first_line();
    queue.has_writer = queue.is_behind = false;
    pthread_cond_broadcast(&queue.emptied);
    return unused;
}

/* The thread must take no signal: a run reads them from a descriptor. */
static bool start_writer(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, before;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, &attributes, write_lines, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

/* So that a line comes before whatever the command prints next, unless the reader is behind. */
static void wait_for_writer(bool even_if_full)
{
    for (int step = 0; queue.has_writer && step < WAIT_STEPS && (even_if_full || has_room()); step++) {
        int64_t end = monotonic_ms() + STEP_MS;

        pthread_cond_clockwait(&queue.emptied, &queue.lock, CLOCK_MONOTONIC,
                               &(struct timespec){ end / 1000, end % 1000 * 1000000 });
    }
    queue.is_behind = queue.has_writer;
}

static void finish_at_exit(void)
{
    atexit(notice_finish);
}

static bool screen_is_taken(void)
{
    struct termios modes;

    return queue.spares_screen && tcgetattr(destination, &modes) == 0 && !(modes.c_lflag & ICANON);
}

static void add_line(const struct buf *line)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, finish_at_exit);
    LOCK_SCOPE(&queue.lock);
    if (screen_is_taken()) {
        buf_add(&queue.held, line->data, queue.held.length < HELD_LIMIT ? line->length : 0);
        return;
    }
    if (queue.lines.length < QUEUE_LIMIT) {
        buf_add(&queue.lines, line->data, line->length);
        buf_add_str(&queue.lines, queue.lines.length < QUEUE_LIMIT ? "" : OVERFLOW_LINE);
    }
    if (!queue.has_writer && !start_writer()) {
        /* With no thread to be had, what seems to fit is written from here. */
        queue.has_writer = true;
        while (queue.lines.length && has_room())
            write_first_line();
        queue.has_writer = false;
    } else {
        queue.has_writer = true;
        if (!queue.is_behind)
            wait_for_writer(false);
    }
}

void notice(const char *format, ...)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf line = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    buf_add_str(&line, "pegg-run: ");
    text_add_escaped(&line, text.data, text.length);
    buf_add_char(&line, '\n');
    add_line(&line);
    LOCK_SCOPE(&queue.lock);
    free(queue.last);
    queue.last = buf_take(&text);
}

char *notice_last(void)
{
    LOCK_SCOPE(&queue.lock);
    return queue.last ? xstrdup(queue.last) : NULL;
}

void notice_redirect(int fd)
{
    pthread_mutex_lock(&queue.lock);
    AUTO_BUF struct buf held = queue.held;

    queue.held = (struct buf){ 0 };
    queue.spares_screen = false;
    destination = fd;
    pthread_mutex_unlock(&queue.lock);
    if (held.length)
        add_line(&held);
}

void notice_redirect_sparing_screen(int fd)
{
    notice_redirect(fd);
    LOCK_SCOPE(&queue.lock);
    queue.spares_screen = true;
}

/* In a child that holds nothing else, and ends as soon as the reader has taken the lines or has gone. */
static _Noreturn void write_late(void)
{
    sigset_t none;

    dup2(destination, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    sigemptyset(&none);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(LATE_SECONDS);
    for (const char *line = queue.lines.data; *line; line += line_length(line))
        (void)fd_write_waiting(STDIN_FILENO, line, line_length(line));
    _exit(EXIT_SUCCESS);
}

void notice_finish(void)
{
    pthread_mutex_lock(&queue.lock);
    wait_for_writer(true);
    if (queue.lines.length && fork() == 0)
        write_late();
    /* The lock is kept, so that the writer does not go on to lines that are the child's now. */
}
