/* A user at a terminal: an interactive shell on a pty whose other side the test holds. No emulator replies there. */
#pragma once

#include <termios.h>

#include "tests/support/run.h"

#define DESK_READY "ready> "
#define DESK_CHOICES "Reject (r)"
#define DESK_TAKEN "\033[?1004h" /* pegg-run asks for focus reports when it takes the keyboard. */

struct desk {
    struct world *world;
    struct run *shell; /* Its `out` is all that the terminal was sent. */
    int master, slave;
    struct termios found;
};

/* A world with `@out@/a` and `@out@/b`, which hold "alpha-text" and "beta-text". */
struct world *desk_world(void);

/* The shell is dash, which never touches the terminal's settings. `pegg-run` and `@root@/bin` are on its PATH. */
struct desk *desk_open(void);

void desk_type(struct desk *desk, const char *keys);
const char *desk_await(struct desk *desk, const char *text);

/* Types a command line, and waits until it has been echoed. */
void desk_enter(struct desk *desk, const char *line);

/* Waits for the shell's prompt and checks `$?` and the terminal's settings. Returns what came since the last wait. */
const char *desk_finish(struct desk *desk, int status);

/* Waits until a prompt takes keys, and types them. Returns what came before. */
const char *desk_answer(struct desk *desk, const char *keys);

/* Lets a command that waits in `read _ <go` go on. */
void desk_release(struct desk *desk);

/* Polls for something that has no descriptor to wait on. */
#define EVENTUALLY(condition)                                                         \
    for (int64_t deadline_ = monotonic_ms() + 30000; !(condition); usleep(20 * 1000)) \
    cr_assert_lt(monotonic_ms(), deadline_, "it never came to be that %s", #condition)

bool desk_is_as_found(const struct desk *desk);

#define expect_in(text, part) cr_expect(strstr(text, part), "expected \"%s\" in:\n%s", part, text)
#define expect_not_in(text, part) cr_expect_not(strstr(text, part), "expected no \"%s\" in:\n%s", part, text)
