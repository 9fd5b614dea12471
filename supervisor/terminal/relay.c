/* The thread that moves bytes between the user's terminal and the pty. It sleeps until there is something to do. */
#include "terminal/relay.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>

enum {
    HINT_PAUSE_MS = 30,
    BACKLOG_LIMIT = 64 * 1024,
};

enum slot {
    SLOT_USER,
    SLOT_COMMAND,
    SLOT_WAKE,
    SLOT_HINTS,
    SLOT_COUNT
};

/*
 * Nothing announces that the command has changed its pty's modes, or that `fg` has given a running job the terminal.
 * But a change of modes wakes a terminal's writers, and an edge-triggered epoll sees each wake-up.
 */
struct hints {
    int fd;
    int64_t paused_until;
};

static int hints_open(const struct terminal *terminal)
{
    struct epoll_event user = { .events = EPOLLIN | EPOLLOUT | EPOLLET };
    struct epoll_event command = { .events = EPOLLOUT | EPOLLET };
    int fd = epoll_create1(EPOLL_CLOEXEC);

    epoll_ctl(fd, EPOLL_CTL_ADD, terminal->device->fd, &user);
    epoll_ctl(fd, EPOLL_CTL_ADD, terminal->probe, &command);
    return fd;
}

/* The pause limits what a busy terminal costs, and its end is a second look, for a change that was still under way. */
static void hints_take(struct hints *hints, int64_t now)
{
    struct epoll_event events[2];

    epoll_wait(hints->fd, events, ARRAY_LEN(events), 0);
    hints->paused_until = now + HINT_PAUSE_MS;
}

/* A command in the background that takes over the screen waits for `fg`, much as SIGTTOU would make it. */
static bool output_is_held(const struct terminal *terminal)
{
    return terminal->suspended || prompt_is_shown(terminal) || terminal->to_user.length ||
           (!terminal->device->taken && !device_in_foreground(terminal->device) && keyboard_is_wanted(terminal));
}

/* Closing the master hangs up the pty in its turn. */
static void hang_up(struct terminal *terminal)
{
    prompt_end(terminal, PROMPT_DISMISSED);
    terminal->finished = true;
    fd_close(&terminal->master);
}

static void cancel_run(struct terminal *terminal)
{
    terminal->cancelling = false;
    terminal->cancelled = true;
    /* It stays pending: its denial would let the command go on before the run has ended it. */
    prompt_withdraw(terminal);
    pthread_mutex_unlock(&terminal->lock);
    terminal->cancel(terminal->context);
    pthread_mutex_lock(&terminal->lock);
}

static void wait_for_work(struct terminal *terminal, const struct hints *hints, int64_t due, struct pollfd *slots)
{
    int64_t now = monotonic_ms();
    bool taken = terminal->device->taken;
    bool reading = taken && (prompt_is_shown(terminal) || terminal->to_command.length < BACKLOG_LIMIT);
    bool hinting = !(taken && terminal->claimed) && !terminal->suspended;
    bool paused = now < hints->paused_until;

    slots[SLOT_USER] = (struct pollfd){
        .fd = terminal->device->fd,
        .events = (short)((reading ? POLLIN : 0) | (terminal->to_user.length ? POLLOUT : 0)),
    };
    slots[SLOT_COMMAND] = (struct pollfd){
        .fd = terminal->master,
        .events = (short)((output_is_held(terminal) ? 0 : POLLIN) | (terminal->to_command.length ? POLLOUT : 0)),
    };
    slots[SLOT_WAKE] = (struct pollfd){ .fd = terminal->wake, .events = POLLIN };
    slots[SLOT_HINTS] = (struct pollfd){ .fd = hinting && !paused ? hints->fd : -1, .events = POLLIN };
    if (paused)
        due = earlier(due, hints->paused_until);

    pthread_mutex_unlock(&terminal->lock);
    poll(slots, SLOT_COUNT, due == INT64_MAX ? -1 : due > now ? (int)(due - now) : 0);
    pthread_mutex_lock(&terminal->lock);
}

/* Acts on what poll() found, and returns when to look again. */
static int64_t work(struct terminal *terminal, struct hints *hints, const struct pollfd *slots)
{
    int64_t now = monotonic_ms();
    eventfd_t count;

    if (slots[SLOT_USER].revents & (POLLHUP | POLLERR | POLLNVAL)) {
        hang_up(terminal);
        return now;
    }
    if (slots[SLOT_WAKE].revents)
        eventfd_read(terminal->wake, &count);
    if (slots[SLOT_HINTS].revents)
        hints_take(hints, now);
    if ((slots[SLOT_USER].revents & POLLIN) && terminal->device->taken)
        keyboard_read(terminal, now);

    int64_t due = keyboard_review(terminal, now);
    if (terminal->cancelling) {
        cancel_run(terminal);
        return now;
    }
    due = earlier(due, prompt_review(terminal, now));
    output_review(terminal);
    output_send(terminal);
    if ((slots[SLOT_COMMAND].revents & POLLIN) && !output_is_held(terminal) && output_collect(terminal)) {
        /* What was read may be a query, which must not go out while its reply would still be echoed. */
        due = earlier(due, terminal->device->taken ? due : keyboard_review(terminal, now));
        output_send(terminal);
    }
    keyboard_send(terminal);
    return earlier(due, size_review(terminal, now));
}

void *relay_run(void *context)
{
    struct terminal *terminal = context;
    struct hints hints = { .fd = hints_open(terminal) };
    struct pollfd slots[SLOT_COUNT] = { 0 };
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&terminal->lock);
    while (!terminal->finished) {
        int64_t due = work(terminal, &hints, slots);

        if (!terminal->finished)
            wait_for_work(terminal, &hints, due, slots);
    }
    pthread_mutex_unlock(&terminal->lock);
    fd_close(&hints.fd);
    return NULL;
}
