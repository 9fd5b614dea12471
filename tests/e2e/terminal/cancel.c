/* Esc Esc, and the other ways in which a run is cut short. */
#include <arpa/inet.h>
#include <signal.h>

#include "tests/e2e/terminal/desk.h"

#define LINGER "sleep 100 & echo $! >child; echo $$ >self; echo started; wait"

TestSuite(cancel, .timeout = 120);

static bool is_gone(const struct desk *desk, const char *pid_file)
{
    return kill((pid_t)strtol(world_read(desk->world, pid_file), NULL, 10), 0) < 0;
}

Test(cancel, during_a_run)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run sh -c '" LINGER "'");
    desk_await(desk, "started");
    desk_type(desk, "\033\033");
    desk_finish(desk, EXIT_CANCELLED);
    cr_expect(is_gone(desk, "self") && is_gone(desk, "child"));
}

Test(cancel, during_a_prompt_even_over_a_full_screen_program)
{
    static const char *const lines[] = { "pegg-run sh -c 'stty raw; cat @out@/a; echo >made'",
                                         "pegg-run -c 'echo >made'" };
    struct desk *desk = desk_open();

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        desk_enter(desk, lines[i]);
        desk_answer(desk, "\033");
        desk_await(desk, "Esc again");
        desk_type(desk, "\033");
        expect_not_in(desk_finish(desk, EXIT_CANCELLED), "alpha-text");
        cr_expect_not(world_exists(desk->world, "made"));
    }
}

Test(cancel, a_timeout_takes_the_prompt_down)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run --timeout 1 sh -c 'cat @out@/a; echo >made'");
    expect_in(desk_finish(desk, EXIT_TIMED_OUT), "timed out");
    cr_expect_not(world_exists(desk->world, "made"));
}

Test(cancel, during_a_judge_call)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof(address);
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct desk *desk = desk_open();
    char request[4096];

    cr_assert(bind(listener, &address, size) == 0 && listen(listener, 1) == 0);
    cr_assert_eq(getsockname(listener, &address, &size), 0);
    world_mark(desk->world, "@port@", "%d", ntohs(address.sin_port));
    world_write(
        desk->world, "@home@/.pegg/pegg.json",
        "{\"permission\": {\"judge_provider\": \"local\", \"judge_model\": \"m\"}, \"providers\": [{\"provider\":"
        "\"local\", \"driver\": \"openai\", \"api_key\": \"k\", \"base_url\": \"http://127.0.0.1:@port@\"}]}");
    desk_enter(desk, "pegg-run -c 'echo >made'");
    AUTO_CLOSE int judge = accept(listener, NULL, NULL);
    cr_assert_gt(read(judge, request, sizeof(request)), 0);
    desk_type(desk, "\033\033");
    expect_not_in(desk_finish(desk, EXIT_CANCELLED), DESK_CHOICES);
    cr_expect_not(world_exists(desk->world, "made"));
    while (read(judge, request, sizeof(request)) > 0)
        continue; /* The end of the connection shows that the judge has gone. */
}

Test(cancel, not_by_arrows_nor_in_a_program_that_reads_keys)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run sh -c 'read _; stty raw -echo; echo raw; head -c 3 | od -An -tx1'");
    desk_await(desk, DESK_TAKEN);
    desk_type(desk, "\033[A\033[A\033OB\033x\033\033[A\r");
    desk_await(desk, "raw");
    desk_type(desk, "\033\033\033");
    expect_in(desk_finish(desk, 0), "1b 1b 1b");
}

static void start_messy_run(struct desk *desk)
{
    world_write(desk->world, "job", "stty raw -echo; printf '\\033[?1049h\\033[?25l\\033[8m'; " LINGER);
    desk_enter(desk, "sh -c 'echo $$ >wrapper; exec pegg-run sh job'");
    desk_await(desk, "started");
}

Test(cancel, a_signal_leaves_the_terminal_as_found)
{
    static const int signals[] = { SIGTERM, SIGHUP, SIGKILL };

    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        struct desk *desk = desk_open();

        start_messy_run(desk);
        cr_expect_not(desk_is_as_found(desk));
        kill((pid_t)strtol(world_read(desk->world, "wrapper"), NULL, 10), signals[i]);
        desk_await(desk, "\033[?1049l\033[?25h\033[m");
        desk_await(desk, "\033[?1004l");
        EVENTUALLY(desk_is_as_found(desk) && is_gone(desk, "child"));
    }
}

/* A terminal also takes nothing while the shell writes its prompt, which it does at just that time. */
Test(cancel, the_screen_is_put_back_after_sigkill_once_the_terminal_takes_output)
{
    struct desk *desk = desk_open();

    start_messy_run(desk);
    cr_assert_eq(tcflow(desk->slave, TCOOFF), 0);
    kill((pid_t)strtol(world_read(desk->world, "wrapper"), NULL, 10), SIGKILL);
    EVENTUALLY(desk_is_as_found(desk));
    usleep(100 * 1000);
    cr_assert_eq(tcflow(desk->slave, TCOON), 0);
    desk_await(desk, "\033[?1049l\033[?25h\033[m");
}

Test(cancel, a_hang_up_ends_the_run)
{
    struct desk *desk = desk_open();

    start_messy_run(desk);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        fd_close(&desk->shell->streams[fd].fd);
    fd_close(&desk->master);
    EVENTUALLY(is_gone(desk, "self") && is_gone(desk, "child"));
}
