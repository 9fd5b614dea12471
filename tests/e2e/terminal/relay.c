/* Ordinary use of a terminal is as it is without the wrapper. */
#include <sys/ioctl.h>

#include "tests/e2e/terminal/desk.h"

TestSuite(relay, .timeout = 120);

Test(relay, output_and_pipes_match_a_native_run)
{
    static const char *const lines[] = {
        "%s seq 20000",
        "%s printf 'a\\r\\nb\\rc'",
        "%s seq 3 | cat",
        "%s yes | head -1",
        "%s seq 200000 | cksum",
        "echo x | %s cat",
        "%s seq 3 >file; od -c file",
        "%s sh -c 'test -t 0 && test -t 2 && ! test -t 1 && echo right' | cat",
        "%s sh -c 'echo direct >/dev/tty' >/dev/null",
        "stty erase ^H; %s stty -g; stty erase ^?",
        "%s stty size",
    };
    struct desk *desk = desk_open();

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        AUTO_BUF struct buf wrapped = { 0 };

        desk_enter(desk, test_keep(xformat(lines[i], "env")));
        const char *native = desk_finish(desk, 0);
        desk_enter(desk, test_keep(xformat(lines[i], "pegg-run")));
        /* On a slow machine the run lasts long enough to ask for focus reports. */
        for (const char *at = desk_finish(desk, 0); *at;) {
            if (str_starts(at, "\033[?1004"))
                at += strlen(DESK_TAKEN);
            else
                buf_add_char(&wrapped, *at++);
        }
        cr_expect(str_eq(buf_str(&wrapped), native), "%s:\n%.500s", lines[i], buf_str(&wrapped));
    }
}

Test(relay, the_command_has_a_terminal_of_its_own)
{
    struct desk *desk = desk_open();

    world_mark(desk->world, "@tty@", "%s", ttyname(desk->slave));
    desk_enter(desk, "pegg-run sh -c 'test $(tty) != @tty@ && ! echo leak$$ >@tty@'");
    expect_not_in(desk_finish(desk, 0), "leak");
}

Test(relay, type_ahead_goes_to_whoever_reads)
{
    struct desk *desk = desk_open();

    desk_type(desk, "pegg-run true\recho $((6 * 7))\r");
    desk_await(desk, "42\r\n");
    desk_finish(desk, 0);

    desk_type(desk, "pegg-run tr a-z A-Z\rearly\r\004");
    expect_in(desk_finish(desk, 0), "EARLY");

    desk_type(desk, "pegg-run bash -c 'read -t 50 line; echo ${line^^}' | cat\rpolled\r");
    expect_in(desk_finish(desk, 0), "POLLED");
}

Test(relay, a_pager_keeps_the_keyboard)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run sh -c 'seq 1000 1200; read _ <go' | less");
    desk_await(desk, "1022");
    desk_type(desk, " ");
    desk_await(desk, "1045");
    desk_type(desk, " ");
    desk_await(desk, "1068");
    desk_release(desk);
    desk_type(desk, "q");
    desk_finish(desk, 0);
    expect_not_in(desk->shell->out, DESK_TAKEN);
}

Test(relay, a_pager_inside_gets_the_keyboard)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "seq 1000 1200 | pegg-run less");
    desk_await(desk, "1022");
    desk_type(desk, " ");
    desk_await(desk, "1045");
    desk_type(desk, "q");
    desk_finish(desk, 0);
}

Test(relay, a_password_in_a_pipeline_is_not_echoed)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run sh -c 'stty -echo; echo Password: >&2; read word; stty echo; echo $word' | cat >got");
    desk_await(desk, "Password:");
    desk_type(desk, "sesame\r");
    expect_not_in(desk_finish(desk, 0), "sesame");
    expect_file(desk->shell, "got", "sesame\n");
}

Test(relay, vim_edits_and_keeps_its_esc)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run vim -u NONE -i NONE -N note");
    desk_await(desk, "[New]");
    desk_type(desk, "ihello\033\033\033:wq\r");
    desk_finish(desk, 0);
    expect_file(desk->shell, "note", "hello\n");
}

Test(relay, a_program_that_wants_focus_reports_gets_them)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "job",
                "stty raw -echo; printf '\\033[?1004hon'; head -c 3 | od -An -tx1\n"
                "printf '\\033[?1004loff'; head -c 1 | od -An -tx1\n");
    desk_enter(desk, "pegg-run sh job");
    desk_await(desk, "on");
    desk_type(desk, "\033[O");
    expect_in(desk_await(desk, "off"), "1b 5b 4f");
    desk_await(desk, DESK_TAKEN);
    desk_type(desk, "\033[Iz");
    expect_in(desk_finish(desk, 0), " 7a");
}

Test(relay, a_resize_reaches_the_command)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run --quiet sh -c 'trap \"stty size; exit\" WINCH; echo started; while :; do read _; done'");
    desk_await(desk, "started");
    cr_assert_eq(ioctl(desk->master, TIOCSWINSZ, &(struct winsize){ .ws_row = 31, .ws_col = 99 }), 0);
    desk_await(desk, "31 99");
}

static const char *context_switches(const struct desk *desk)
{
    return run_setup(desk->world, "cat /proc/$(cat wrapper)/task/*/status | grep ctxt_switches");
}

static bool sleeps_through(const struct desk *desk)
{
    const char *before = context_switches(desk);

    usleep(1100 * 1000);
    return str_eq(before, context_switches(desk));
}

Test(relay, an_idle_run_never_wakes)
{
    if (product_has_tsan())
        cr_skip_test("ThreadSanitizer has a thread that wakes");

    static const char *const endings[] = { "", "| cat", "&" };

    for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
        struct desk *desk = desk_open();

        world_write(desk->world, "job", "echo $$ >wrapper; exec pegg-run sh -c 'echo started; sleep 100'");
        desk_enter(desk, test_keep(xformat("sh job %s", endings[i])));
        desk_await(desk, "started");
        EVENTUALLY(sleeps_through(desk));
        run_setup(desk->world, "kill $(cat wrapper)");
    }
}

Test(relay, an_mcp_server_cannot_read_keys_from_its_stderr)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run mcp s -- sh -c 'echo logged >&2; head -c 1 <&2 || head -c 1 /dev/stderr' </dev/null");
    expect_in(desk_finish(desk, 1), "logged");
}
