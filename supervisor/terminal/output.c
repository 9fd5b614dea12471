/* From the command to the user's screen. */
#include <poll.h>

#include "common/patience.h"
#include "terminal/relay.h"

enum {
    PIECE_SIZE = 16 * 1024,
    FLUSH_PIECES = 32, /* More than a pty holds, so that a writer that goes on cannot keep us here. */
};

void output_add(struct terminal *terminal, const char *bytes, size_t length)
{
    const char *end = bytes + length;

    /* The pty has put a CR before each LF, and the user's terminal would add a second. */
    if (length && device_adds_returns(terminal->device)) {
        for (const char *pair; (pair = memmem(bytes, (size_t)(end - bytes), "\r\n", 2)); bytes = pair + 1)
            buf_add(&terminal->to_user, bytes, (size_t)(pair - bytes));
    }
    buf_add(&terminal->to_user, bytes, (size_t)(end - bytes));
}

static size_t drop_second_echo(struct terminal *terminal, char *bytes, size_t length)
{
    size_t size = terminal->echoed.length;
    char *echo = size ? memmem(bytes, length, terminal->echoed.data, size) : NULL;

    buf_free(&terminal->echoed);
    if (!echo)
        return length;
    memmove(echo, echo + size, length - size - (size_t)(echo - bytes));
    return length - size;
}

bool output_collect(struct terminal *terminal)
{
    char bytes[PIECE_SIZE];
    struct termios modes;
    ssize_t got = read(terminal->master, bytes, sizeof(bytes) - 1);

    if (got <= 0)
        return false;
    /* A CR LF must stay in one piece. */
    if (bytes[got - 1] == '\r' && read(terminal->master, bytes + got, 1) == 1)
        got++;
    if (tcgetattr(terminal->master, &modes) == 0)
        device_process_output(terminal->device, (modes.c_oflag & OPOST) && (modes.c_oflag & ONLCR));

    size_t length = drop_second_echo(terminal, bytes, (size_t)got);
    output_add(terminal, bytes, screen_follow(&terminal->screen, bytes, length));
    output_review(terminal);
    return true;
}

void output_send(struct terminal *terminal)
{
    struct buf *queue = &terminal->to_user;

    if (queue->length == 0)
        return;
    ssize_t put = write(terminal->device->fd, queue->data, queue->length);
    if (put > 0)
        terminal->given_up = false;
    if (put >= 0 || (errno != EAGAIN && errno != EINTR))
        buf_drop(queue, put >= 0 ? (size_t)put : queue->length);
}

static bool send_queue(struct terminal *terminal)
{
    for (output_send(terminal); terminal->to_user.length && !terminal->given_up; output_send(terminal)) {
        struct pollfd entry = { .fd = terminal->device->fd, .events = POLLOUT };

        for (int64_t since = monotonic_ms(); !terminal->given_up && poll(&entry, 1, PATIENCE_CHECK_MS) <= 0;)
            terminal->given_up = patience_is_over(since);
    }
    return !terminal->to_user.length;
}

void output_flush(struct terminal *terminal, bool all)
{
    for (int pieces = all ? FLUSH_PIECES : 0; send_queue(terminal) && pieces && output_collect(terminal);)
        pieces--;
}

static void note_undo(struct terminal *terminal)
{
    struct device *device = terminal->device;
    AUTO_BUF struct buf undo = { 0 };

    if (prompt_is_shown(terminal))
        buf_format(&undo, "%s\033[m\033[?25h\r\n", terminal->asking->is_aside ? SCREEN_BACK : "");
    else if (!terminal->suspended && !terminal->finished)
        screen_add_undo(&terminal->screen, &undo);
    if (terminal->reporting)
        buf_add_str(&undo, SCREEN_FOCUS_OFF);
    device->undo_length = undo.length < sizeof(device->undo) ? undo.length : sizeof(device->undo);
    memcpy(device->undo, buf_str(&undo), device->undo_length);
}

void output_review(struct terminal *terminal)
{
    struct screen *screen = &terminal->screen;
    bool wanted = terminal->device->taken && terminal->device->standard[STDERR_FILENO];

    if (wanted && (!terminal->reporting || screen->focus_turned_off) &&
        (screen_at_rest(screen) || prompt_is_shown(terminal))) {
        buf_add_str(&terminal->to_user, SCREEN_FOCUS_ON);
        terminal->reporting = true;
        screen->focus_turned_off = false;
    }
    note_undo(terminal);
}
