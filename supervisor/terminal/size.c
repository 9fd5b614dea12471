/* The pty's size, and changing it to make a full-screen program draw everything again. */
#include <sys/ioctl.h>

#include "terminal/relay.h"

enum {
    REDRAW_PATIENCE_MS = 3000,
};

void size_copy(struct terminal *terminal)
{
    struct winsize size;

    terminal->narrow_until = 0;
    if (ioctl(terminal->device->fd, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

void size_ask_for_repaint(struct terminal *terminal)
{
    struct winsize size;

    if (ioctl(terminal->master, TIOCGWINSZ, &size) < 0)
        return;
    /* Most programs take any SIGWINCH. The agents look at the cells, and must have drawn before those change back. */
    if (terminal->has_agent && size.ws_col > 1) {
        size.ws_col--;
        terminal->screen.was_erased = false;
        terminal->narrow_until = monotonic_ms() + REDRAW_PATIENCE_MS;
    } else {
        size.ws_ypixel ^= 1;
    }
    ioctl(terminal->master, TIOCSWINSZ, &size);
}

int64_t size_review(struct terminal *terminal, int64_t now)
{
    if (terminal->narrow_until && (terminal->screen.was_erased || now >= terminal->narrow_until))
        size_copy(terminal);
    return terminal->narrow_until ?: INT64_MAX;
}
