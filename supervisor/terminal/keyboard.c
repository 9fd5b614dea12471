/*
 * From the user's keyboard to the command. What is read here is lost to the user's shell and to the rest of a
 * pipeline, so the keyboard is taken only when the command shows that it reads, for a prompt, or for Esc Esc once a
 * run that has the terminal to itself has gone on for a while.
 */
#include <signal.h>
#include <sys/ioctl.h>

#include "terminal/relay.h"

enum {
    SHORT_RUN_MS = 250,
    UNREAD_LINE_MS = 1500, /* A command that waits in poll() cannot be seen to read, so it gets lines in the end. */
    LOOK_SOON_MS = 20,
    LOOK_LATER_MS = 500,
    READ_SIZE = 4096,
    FOCUS_REPORT_SIZE = 3,
};

static const struct {
    int character;
    int signal;
} signal_keys[] = { { VINTR, SIGINT }, { VQUIT, SIGQUIT }, { VSUSP, SIGTSTP } };

static tcflag_t local_modes(const struct terminal *terminal)
{
    struct termios modes;

    return tcgetattr(terminal->master, &modes) == 0 ? modes.c_lflag : terminal->usual_modes;
}

bool keyboard_is_wanted(const struct terminal *terminal)
{
    return terminal->usual_modes & ~local_modes(terminal) & (ICANON | ECHO);
}

static bool command_keeps_esc(const struct terminal *terminal)
{
    return screen_is_alternate(&terminal->screen) || !(local_modes(terminal) & ICANON);
}

static void count_esc(struct terminal *terminal, int64_t now)
{
    if ((!prompt_is_shown(terminal) || prompt_is_locked(terminal)) && command_keeps_esc(terminal)) {
        terminal->escaped_at = 0;
    } else if (terminal->escaped_at && now - terminal->escaped_at <= DOUBLE_ESC_MS) {
        terminal->escaped_at = 0;
        terminal->cancelling = true;
    } else {
        terminal->escaped_at = now;
    }
}

static void note_signal_key(struct terminal *terminal, unsigned byte)
{
    terminal->typed_signal = 0;
    for (size_t i = 0; i < ARRAY_LEN(signal_keys); i++)
        if (byte && byte == terminal->device->found.c_cc[signal_keys[i].character])
            terminal->typed_signal = signal_keys[i].signal;
}

static void handle_key(struct terminal *terminal, struct key key, int64_t now)
{
    if (key.kind == KEY_FOCUS) {
        terminal->unfocused = !key.value;
        pthread_cond_broadcast(&terminal->changed);
    } else if (key.kind == KEY_ESC) {
        count_esc(terminal, now);
    } else if (key.kind != KEY_NONE && key.kind != KEY_POSITION) {
        terminal->escaped_at = 0;
    }
    if (key.kind == KEY_BYTE)
        note_signal_key(terminal, key.value);
    if (!prompt_is_shown(terminal))
        return;
    dialog_key(&terminal->asking->dialog, key, now);
    if (key.kind == KEY_BYTE && key.value == CINTR && (local_modes(terminal) & ISIG))
        ioctl(terminal->master, TIOCSIG, SIGINT);
}

static void handle_bytes(struct terminal *terminal, const char *bytes, size_t length, int64_t now)
{
    struct buf *queue = &terminal->to_command;
    bool prompting = prompt_is_shown(terminal);

    terminal->typed_at = now;
    for (size_t at = 0; at < length; at++) {
        struct key key = keys_feed(&terminal->keys, (unsigned char)bytes[at]);

        handle_key(terminal, key, now);
        if (prompting)
            continue;
        buf_add_char(queue, bytes[at]);
        if (key.kind == KEY_FOCUS && !screen_wants_focus(&terminal->screen) && queue->length >= FOCUS_REPORT_SIZE)
            buf_set_length(queue, queue->length - FOCUS_REPORT_SIZE);
    }
}

void keyboard_read(struct terminal *terminal, int64_t now)
{
    char bytes[READ_SIZE];
    ssize_t got = read(terminal->device->fd, bytes, sizeof(bytes));

    if (got > 0)
        handle_bytes(terminal, bytes, (size_t)got, now);
}

void keyboard_send(struct terminal *terminal)
{
    struct buf *queue = &terminal->to_command;

    if (queue->length == 0)
        return;
    ssize_t put = write(terminal->master, queue->data, queue->length);
    if (put >= 0 || errno != EAGAIN)
        buf_drop(queue, put >= 0 ? (size_t)put : queue->length);
}

static void expect_echo(struct terminal *terminal, const struct buf *lines)
{
    if (!(terminal->device->found.c_lflag & ECHO) || keyboard_is_wanted(terminal))
        return;
    for (size_t at = 0; at < lines->length; at++) {
        if (lines->data[at] == '\n')
            buf_add_char(&terminal->echoed, '\r');
        if (lines->data[at] != (char)terminal->device->found.c_cc[VEOF])
            buf_add_char(&terminal->echoed, lines->data[at]);
    }
}

static int take(struct terminal *terminal, int64_t now)
{
    AUTO_BUF struct buf lines = { 0 };
    int result = device_take(terminal->device, &lines);

    expect_echo(terminal, &lines);
    handle_bytes(terminal, lines.data, lines.length, now);
    return result;
}

void keyboard_release(struct terminal *terminal)
{
    if (terminal->reporting && !screen_wants_focus(&terminal->screen))
        buf_add_str(&terminal->to_user, SCREEN_FOCUS_OFF);
    terminal->reporting = terminal->unfocused = false;
    output_flush(terminal, false);
    device_release(terminal->device);
    output_review(terminal);
}

/* Decides whether the keyboard is to be ours from now on. Returns when to think again. */
static int64_t consider_claim(struct terminal *terminal, int64_t now)
{
    const struct device *device = terminal->device;

    if (device->taken || !tty_has_input(device->fd)) {
        int64_t due = terminal->alone ? terminal->started_at + SHORT_RUN_MS : INT64_MAX;

        terminal->waiting_since = 0;
        terminal->claimed = now >= due;
        return due;
    }
    if (!terminal->waiting_since)
        terminal->waiting_since = now;
    bool overdue = now - terminal->waiting_since >= UNREAD_LINE_MS;
    terminal->claimed = tty_has_reader(terminal->probe) || (overdue && device->standard[STDIN_FILENO]);
    return now + (overdue ? LOOK_LATER_MS : LOOK_SOON_MS);
}

static int64_t expire_keys(struct terminal *terminal, int64_t now)
{
    int patience = keys_patience(&terminal->keys);

    if (patience < 0)
        return INT64_MAX;
    /* The rest may have come while this thread was not running. */
    if (now < terminal->typed_at + patience || (terminal->device->taken && tty_has_input(terminal->device->fd)))
        return now + LOOK_SOON_MS;
    handle_key(terminal, keys_expire(&terminal->keys), now);
    return INT64_MAX;
}

int64_t keyboard_review(struct terminal *terminal, int64_t now)
{
    bool may = !terminal->suspended && device_in_foreground(terminal->device);
    int64_t due = may && !terminal->claimed ? consider_claim(terminal, now) : INT64_MAX;
    bool wanted = may && (terminal->claimed || terminal->asking || keyboard_is_wanted(terminal));

    /* A shell edits lines only between its jobs, but Ctrl-C for those must go through the pty too. */
    if (wanted && !terminal->claimed)
        terminal->claimed = terminal->alone || (terminal->usual_modes & ~local_modes(terminal) & ICANON);
    if (wanted && !terminal->device->taken && take(terminal, now) < 0)
        due = now + LOOK_LATER_MS;
    else if (!wanted && terminal->device->taken)
        keyboard_release(terminal);
    return earlier(due, expire_keys(terminal, now));
}
