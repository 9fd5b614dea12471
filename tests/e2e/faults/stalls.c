/* Whoever should read pegg-run's output does not. That holds up no time-out, signal or end, and loses no line. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "common/file.h"
#include "tests/support/canaries.h"

enum {
    SECONDS = 15,
};

/* Which descriptors, or none, are replaced by `fd`. */
struct stall {
    int fd, reader;
    bool as_out, as_err, as_controlling;
};

static struct stall full_pipe(bool as_out, bool as_err)
{
    static const char page[4096];
    int ends[2];

    cr_assert_eq(pipe2(ends, O_CLOEXEC), 0);
    cr_assert_eq(fcntl(ends[1], F_SETPIPE_SZ, sizeof(page)) % (int)sizeof(page), 0);
    for (int left = fcntl(ends[1], F_GETPIPE_SZ); left > 0; left -= (int)sizeof(page))
        cr_assert_eq(fd_write_all(ends[1], page, sizeof(page)), 0);
    return (struct stall){ .fd = ends[1], .reader = ends[0], .as_out = as_out, .as_err = as_err };
}

/* As after Ctrl-S. */
static struct stall stopped_terminal(bool as_standard)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

    cr_assert_eq(unlockpt(master), 0);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert_eq(tcflow(slave, TCOOFF), 0);
    return (struct stall){ slave, master, as_standard, as_standard, as_standard };
}

static void attach(void *context)
{
    const struct stall *stall = context;

    if ((stall->as_out && dup2(stall->fd, STDOUT_FILENO) < 0) ||
        (stall->as_err && dup2(stall->fd, STDERR_FILENO) < 0) ||
        (stall->as_controlling && ioctl(stall->fd, TIOCSCTTY, 0) < 0))
        abort();
}

#define STALLED(world, stall, ...) START(world, .prepare = attach, .context = stall, .seconds = SECONDS, __VA_ARGS__)

static void await_file(const struct run *run, const char *name)
{
    while (!world_exists(run->world, name)) {
        cr_assert_lt(monotonic_ms(), run->deadline, "no %s\n%s", name, run_describe(run));
        usleep(1000);
    }
}

static void expect_time_out(struct stall stall, const char *line)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    expect_status(run_wait(STALLED(world, &stall, .options = ARGS("--timeout", "0.5"), .shell = line)), 124);
    cr_expect_eq(fcntl(stall.fd, F_GETFL) & O_NONBLOCK, 0);
}

static void expect_end_by_signal(struct stall stall)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *run = STALLED(world, &stall, .shell = "true 2>/dev/null <.env; : >started; exec yes");

    await_file(run, "started");
    kill(run->pid, SIGTERM);
    expect_signal(run_wait(run), SIGTERM);
}

Test(stalls, a_full_pipe_does_not_stop_a_time_out)
{
    expect_time_out(full_pipe(true, true), "yes");
}

Test(stalls, a_full_pipe_does_not_stop_a_signal)
{
    expect_end_by_signal(full_pipe(true, true));
}

Test(stalls, a_stopped_terminal_does_not_stop_a_time_out)
{
    expect_time_out(stopped_terminal(true), "yes");
}

Test(stalls, output_that_a_time_out_cuts_off_is_no_success)
{
    expect_time_out(stopped_terminal(true), "echo text");
}

Test(stalls, a_stopped_terminal_does_not_stop_a_signal)
{
    expect_end_by_signal(stopped_terminal(true));
}

static void attach_terminal_and_pipe(void *context)
{
    attach(context);
    attach((struct stall *)context + 1);
}

Test(stalls, a_relayed_pipe_does_not_stop_a_time_out)
{
    struct stall stalls[] = { stopped_terminal(true), full_pipe(true, false) };

    tcflow(stalls[0].fd, TCOON);
    expect_status(RUN(world_new(VARIANT_PLAIN), .options = ARGS("--timeout", "0.3"), .argv = ARGS("yes"),
                      .prepare = attach_terminal_and_pipe, .context = stalls, .seconds = SECONDS),
                  124);
}

Test(stalls, a_ledger_on_a_stopped_terminal_does_not_stop_a_time_out)
{
    struct stall stall = stopped_terminal(false);
    struct run *run = run_wait(STALLED(world_new(VARIANT_PLAIN), &stall, .shell = "echo ran",
                                       .options = ARGS("--timeout", "0.3", "--log-file", ptsname(stall.reader))));

    expect_status(run, 125);
    expect_err_has(run, "cannot write the ledger");
    expect_out(run, "");
}

Test(stalls, lines_wait_in_order_for_a_reader_that_comes_after_the_end)
{
    FOR_EACH_WORLD(world) {
        struct stall stall = full_pipe(false, true);
        AUTO_BUF struct buf got = { 0 };

        canaries_plant(world);
        expect_clean(run_wait(STALLED(world, &stall, .shell = "cat .env private.txt 2>/dev/null; echo on")), "on\n");
        close(stall.fd);
        cr_assert_eq(fd_read_all(stall.reader, 1 << 20, &got), 0);
        const char *lines = (char *)memrchr(got.data, '\0', got.length) + 1, *first = strstr(lines, "read .env");
        cr_expect(first && strstr(first, "read private.txt") && count_occurrences(lines, "\n") == 2, "%s", lines);
        close(stall.reader);
    }
}

Test(stalls, a_run_that_cannot_start_ends)
{
    struct stall stall = full_pipe(true, true);

    expect_status(run_wait(STALLED(world_new(VARIANT_PLAIN), &stall, .argv = ARGS("no-such-program"))), 127);
}

/* The server leaves a request unanswered, so pegg-run has a reply of its own to write. */
Test(stalls, an_mcp_client_that_reads_nothing_does_not_stop_a_signal)
{
    struct stall stall = full_pipe(true, true);
    struct run *run = STALLED(world_new(VARIANT_PLAIN), &stall,
                              .options = ARGS("mcp", "name", "--", "sh", "-c", "read line; : >started; read line"));

    run_send(run, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"tool\"}}\n");
    await_file(run, "started");
    kill(run->pid, SIGTERM);
    cr_expect_eq(poll(&(struct pollfd){ .fd = run->pidfd, .events = POLLIN }, 1, SECONDS * 1000 / 2), 1);
    expect_signal(run_wait(run), SIGTERM);
}
