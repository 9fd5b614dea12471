#include "common/patience.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    STALL_MS = 1000,
};

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static _Atomic int64_t ends_at_ms = INT64_MAX;

void patience_end_at(int64_t at_ms)
{
    for (int64_t known = ends_at_ms; at_ms < known && !atomic_compare_exchange_weak(&ends_at_ms, &known, at_ms);)
        continue;
}

void patience_note_signal(int signal_number)
{
    for (size_t i = 0; i < ARRAY_LEN(ending_signals); i++)
        if (signal_number == ending_signals[i])
            patience_end_at(0);
}

bool patience_is_over(int64_t moved_at_ms)
{
    int64_t now = monotonic_ms();
    sigset_t pending;

    if (now - moved_at_ms < STALL_MS)
        return false;
    /* They are blocked, and the thread that reads them may be the one that waits. */
    sigpending(&pending);
    for (size_t i = 0; i < ARRAY_LEN(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]))
            return true;
    return now >= ends_at_ms;
}

int patience_write(int fd, const char *bytes, size_t length)
{
    while (length) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes, length));

        if (put < 0 && errno != EAGAIN)
            return -errno;
        for (int64_t since = put < 0 ? monotonic_ms() : 0; put < 0;) {
            if (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, PATIENCE_CHECK_MS) > 0)
                put = 0;
            else if (patience_is_over(since))
                return -ETIMEDOUT;
        }
        bytes += put;
        length -= (size_t)put;
    }
    return 0;
}
