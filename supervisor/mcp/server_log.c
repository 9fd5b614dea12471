#include "mcp/server_log.h"

#include <fcntl.h>
#include <pthread.h>
#include <time.h>

#include "common/file.h"
#include "common/notice.h"
#include "common/text.h"
#include "mcp/framing.h"

enum {
    READ_SIZE = 4096,
    LINE_LIMIT_KIB = 1024,
    DRAIN_SECONDS = 2, /* A stopped terminal, or a daemon that an approver left, must not keep us. */
};

static struct {
    int terminal, outlet;
    pthread_t thread;
    bool running;
} relay;

static void show_line(void *unused, const struct frame *frame)
{
    AUTO_BUF struct buf shown = { 0 };

    (void)unused;
    if (!frame->text) {
        notice("left out a line of over %d KiB from the server's stderr", LINE_LIMIT_KIB);
        return;
    }
    text_add_escaped(&shown, frame->text, frame_content_length(frame->text, frame->length));
    buf_add_char(&shown, '\n');
    (void)fd_write_waiting(relay.terminal, shown.data, shown.length);
}

static void *pump(void *unused)
{
    struct framer framer = { .limit = (size_t)LINE_LIMIT_KIB * 1024, .deliver = show_line };
    char bytes[READ_SIZE];

    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(relay.outlet, bytes, sizeof(bytes)))) > 0;)
        framer_feed(&framer, bytes, (size_t)got);
    framer_finish(&framer);
    return unused;
}

int server_log_start(void)
{
    int ends[2];

    if (!isatty(STDERR_FILENO))
        return 0;
    relay.terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (relay.terminal < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    AUTO_CLOSE int inlet = ends[1];

    relay.outlet = ends[0];
    notice_redirect(relay.terminal);
    if (dup2(inlet, STDERR_FILENO) < 0)
        return -errno;
    int failure = pthread_create(&relay.thread, NULL, pump, NULL);
    relay.running = failure == 0;
    return -failure;
}

void server_log_finish(void)
{
    struct timespec deadline;

    if (!relay.running || dup2(relay.terminal, STDERR_FILENO) < 0)
        return;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += DRAIN_SECONDS;
    pthread_timedjoin_np(relay.thread, NULL, &deadline);
}
