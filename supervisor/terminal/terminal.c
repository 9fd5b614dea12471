#include "terminal/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/notice.h"
#include "common/patience.h"
#include "proc/descriptors.h"
#include "proc/thread.h"
#include "terminal/relay.h"

enum {
    RESCUE_PATIENCE_MS = 3000,
};

static bool is_pipe(int fd)
{
    struct stat st;

    return fstat(fd, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
}

static int open_pty(struct terminal *terminal)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios modes;

    terminal->master = open("/dev/ptmx", flags | O_NONBLOCK);
    if (terminal->master < 0 || unlockpt(terminal->master) < 0)
        return -errno;
    terminal->slave = ioctl(terminal->master, TIOCGPTPEER, flags);
    terminal->probe = ioctl(terminal->master, TIOCGPTPEER, flags | O_NONBLOCK);
    terminal->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (terminal->slave < 0 || terminal->probe < 0 || terminal->wake < 0)
        return -errno;

    /* In a pipeline, settings that are not canonical are those of a pager that started first. */
    if (device_usual_settings(terminal->device, &modes) && (terminal->alone || (modes.c_lflag & ICANON)))
        tcsetattr(terminal->slave, TCSANOW, &modes);
    if (tcgetattr(terminal->slave, &modes) < 0)
        return -errno;
    terminal->usual_modes = modes.c_lflag;
    size_copy(terminal);
    return piped_open(terminal);
}

int terminal_open(struct terminal **ret, struct error *error)
{
    struct device *device;
    int result = device_open(&device);

    *ret = NULL;
    if (result < 0)
        return error_set(error, result, "cannot open the terminal: %s", strerror(-result));
    if (!device)
        return 0;

    /* It lasts as long as the process, since threads that nobody joins use it. */
    struct terminal *terminal = xcalloc(1, sizeof(*terminal));
    terminal->device = device;
    terminal->alone =
        device->controlling && device->standard[STDIN_FILENO] && !is_pipe(STDOUT_FILENO) && !is_pipe(STDERR_FILENO);
    pthread_mutex_init(&terminal->lock, NULL);
    pthread_cond_init(&terminal->changed, NULL);
    result = open_pty(terminal);
    if (result < 0) {
        free(terminal);
        return error_set(error, result, "cannot make a pty for the command: %s", strerror(-result));
    }
    *ret = terminal;
    return 0;
}

void terminal_expect_agent(struct terminal *terminal)
{
    if (terminal)
        terminal->has_agent = true;
}

int terminal_slave(const struct terminal *terminal)
{
    return terminal ? terminal->slave : -1;
}

int terminal_device(const struct terminal *terminal)
{
    return terminal ? terminal->device->fd : -1;
}

int terminal_attach(const struct terminal *terminal)
{
    if (!terminal)
        return 0;
    if (ioctl(terminal->slave, TIOCSCTTY, 0) < 0)
        return -errno;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (terminal->device->standard[fd] && dup2(terminal->slave, fd) < 0)
            return -errno;
    if (terminal->piped.inlet >= 0) {
        if (dup2(terminal->piped.inlet, STDOUT_FILENO) < 0)
            return -errno;
        close(terminal->piped.inlet);
        close(terminal->piped.outlet);
    }
    return or_errno(close(terminal->master));
}

void terminal_rescue(const struct terminal *terminal)
{
    if (!terminal)
        return;
    struct device *device = terminal->device;

    device_release(device);
    patience_end_at(monotonic_ms() + RESCUE_PATIENCE_MS);
    if (device->undo_length && patience_write(device->fd, SCREEN_BREAK, strlen(SCREEN_BREAK)) == 0)
        patience_write(device->fd, device->undo, device->undo_length);
}

int terminal_start(struct terminal *terminal, void (*cancel)(void *context), void *context)
{
    if (!terminal)
        return 0;
    terminal->cancel = cancel;
    terminal->context = context;
    terminal->started_at = monotonic_ms();
    terminal->started = true;

    int result = piped_start(terminal);
    if (result == 0)
        result = thread_start(relay_run, terminal);
    if (result < 0)
        terminal->started = false;
    return result;
}

/* Runs `step` under the lock, unless the relay has ended, and has the relay look again. */
static void with_lock(struct terminal *terminal, void (*step)(struct terminal *terminal))
{
    sigset_t job_control, before;

    if (!terminal)
        return;
    /* With SIGTTOU blocked, the kernel does not stop a job that touches the terminal from the background. */
    sigemptyset(&job_control);
    sigaddset(&job_control, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &job_control, &before);
    pthread_mutex_lock(&terminal->lock);
    if (!terminal->finished)
        step(terminal);
    relay_wake(terminal);
    pthread_mutex_unlock(&terminal->lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void give_back(struct terminal *terminal)
{
    if (terminal->suspended)
        return;
    prompt_withdraw(terminal);
    output_flush(terminal, true);
    screen_add_undo(&terminal->screen, &terminal->to_user);
    terminal->suspended = true;
    keyboard_release(terminal);
}

static void come_back(struct terminal *terminal)
{
    /* After a SIGSTOP we still count the keyboard as ours, though the shell has had it since. */
    if (!device_is_ours(terminal->device)) {
        prompt_withdraw(terminal);
        keyboard_release(terminal);
    }
    if (terminal->suspended && device_in_foreground(terminal->device))
        screen_add_redo(&terminal->screen, &terminal->to_user);
    terminal->suspended = false;
    terminal->typed_signal = 0;
    size_copy(terminal);
}

static void finish(struct terminal *terminal)
{
    prompt_end(terminal, PROMPT_DISMISSED);
    /* A session's call can end while its job is stopped. What it still draws is undone like the rest. */
    if (terminal->suspended && tty_has_input(terminal->master)) {
        screen_add_redo(&terminal->screen, &terminal->to_user);
        terminal->suspended = false;
    }
    output_flush(terminal, true);
    /* The pty has echoed the two keys, and a notice follows. */
    if (terminal->cancelled && terminal->screen.mid_line)
        output_add(terminal, "\r\n", 2);
    give_back(terminal);
    terminal->finished = true;
}

void terminal_suspend(struct terminal *terminal)
{
    with_lock(terminal, give_back);
}

void terminal_resume(struct terminal *terminal)
{
    with_lock(terminal, come_back);
}

void terminal_resize(struct terminal *terminal)
{
    with_lock(terminal, size_copy);
}

bool terminal_finish(struct terminal *terminal)
{
    with_lock(terminal, finish);
    if (!terminal)
        return true;
    notice_redirect(STDERR_FILENO);
    LOCK_SCOPE(&terminal->lock);
    piped_finish(terminal);
    return !terminal->given_up && !terminal->piped.running;
}

void terminal_leave(struct terminal *terminal)
{
    with_lock(terminal, finish);
    if (!terminal)
        return;
    notice_redirect(STDERR_FILENO);
    LOCK_SCOPE(&terminal->lock);
    piped_catch_up(terminal);
    descriptors_void(terminal->device->fd);
    if (terminal->master >= 0)
        descriptors_drain(terminal->master);
}

bool terminal_took_signal(struct terminal *terminal, int signal)
{
    if (!terminal)
        return false;
    LOCK_SCOPE(&terminal->lock);
    return terminal->typed_signal == signal;
}
