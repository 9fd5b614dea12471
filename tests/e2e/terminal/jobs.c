/* Job control, from outside the sandbox and within it. */
#include <fcntl.h>
#include <signal.h>

#include "state/made_table.h"
#include "tests/e2e/terminal/desk.h"

#define ECHOER "pegg-run " LOOP
#define LOOP "sh -c 'echo started; while read line; do echo \"[$line]\"; done'"
#define AWAIT_STOP(pid_file) "until grep -q '^State:.T' /proc/$(cat " pid_file ")/status; do sleep 0.02; done; "

TestSuite(jobs, .timeout = 120);

/* Alone, as a script's step, in a pipeline, and on the clock. The command reads, so keys are relayed. */
static const char *const settings[] = { ECHOER, "sh script", (ECHOER " | cat"), ("pegg-run --timeout 99 " LOOP) };

static struct desk *start_echoer(const char *line)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "script", ECHOER "\necho >went-on\n");
    desk_enter(desk, line);
    desk_await(desk, "started");
    desk_type(desk, "one\r");
    desk_await(desk, "[one]");
    return desk;
}

Test(jobs, ctrl_c_ends_the_whole_job)
{
    for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
        struct desk *desk = start_echoer(settings[i]);

        desk_type(desk, "\003");
        desk_finish(desk, 128 + SIGINT);
        cr_expect_not(world_exists(desk->world, "went-on"));
    }
}

Test(jobs, ctrl_z_stops_the_whole_job_and_fg_continues_it)
{
    for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
        struct desk *desk = start_echoer(settings[i]);

        desk_type(desk, "\032");
        expect_in(desk_finish(desk, 128 + SIGTSTP), "Stopped");
        desk_enter(desk, "fg");
        desk_type(desk, "two\r");
        desk_await(desk, "[two]");
        desk_type(desk, "\004");
        desk_finish(desk, 0);
    }
}

/* A job of the command's ignores the stop, and keeps the broker in the middle of a slow rename. */
Test(jobs, a_stopped_run_holds_no_other_run_up)
{
    struct desk *desk = desk_open();

    run_setup(desk->world, "mkdir big; cd big; seq 1000 | xargs touch");
    world_write(desk->world, "busy.py",
                "import os, signal\nsignal.signal(signal.SIGTSTP, signal.SIG_IGN)\n"
                "def turn(): os.rename('big', 'gib'); os.rename('gib', 'big')\n"
                "turn(); print('busy', flush=True)\nwhile True: turn()\n");
    world_write(desk->world, "script", "/usr/bin/python3 busy.py &\nexec " LOOP "\n");
    desk_enter(desk, "pegg-run sh script");
    desk_await(desk, "busy");
    for (int round = 0; round < 3; round++) {
        desk_type(desk, "\032");
        desk_finish(desk, 128 + SIGTSTP);
        const struct run *other = RUN(desk->world, .shell = "echo x > a; mv a b");
        cr_assert(!run_lacks_clean_end(other, ""), "%s", run_describe(other));
        desk_enter(desk, "fg");
        desk_type(desk, "again\r");
        desk_await(desk, "[again]");
    }
    desk_type(desk, "\003");
    desk_finish(desk, 128 + SIGINT);
}

/* Starts `script` under a script, which only a stop of the whole job stops. `wrapper` holds pegg-run's number. */
static struct desk *start_wrapped(const char *options, const char *script)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "script", script);
    world_write(desk->world, "outer", TEXT("sh -c 'echo $$ >wrapper; exec pegg-run %s sh script'\nexit $?\n", options));
    desk_enter(desk, "sh outer");
    desk_await(desk, "started");
    return desk;
}

struct slow_change {
    struct desk *desk;
    int table; /* The change ends once this is closed. */
};

/* Has a job of the command's begin a change that waits for the test, and types Ctrl-Z. */
static struct slow_change stop_during_a_change(const char *options)
{
    struct desk *desk =
        start_wrapped(options, "echo $$ >command\n(trap '' TSTP; read _ <go; echo b >late) &\nexec " LOOP);
    int table = open(run_setup(desk->world, "printf %s @home@/.pegg/state/v1/made/*"), O_RDWR | O_CLOEXEC);

    desk_type(desk, "one\r");
    desk_await(desk, "[one]");
    cr_assert_eq(made_table_lock(table, true), 0);
    desk_release(desk);
    EVENTUALLY(world_exists(desk->world, "late"));
    desk_type(desk, "\032");
    run_setup(desk->world, AWAIT_STOP("command") "sleep 0.5");
    return (struct slow_change){ desk, table };
}

Test(jobs, ctrl_z_waits_for_a_slow_change)
{
    static const char *const options[] = { "", "--session work --session-owner $PPID" };

    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        struct slow_change change = stop_during_a_change(options[i]);

        usleep(1000 * 1000);
        close(change.table);
        desk_finish(change.desk, 128 + SIGTSTP);
        expect_clean(RUN(change.desk->world, .shell = "echo x > a; mv a b; cat b"), "x\n");
        desk_enter(change.desk, "fg");
        desk_type(change.desk, "two\r");
        desk_await(change.desk, "[two]");
        desk_type(change.desk, "\004");
        desk_finish(change.desk, 0);
    }
}

Test(jobs, a_stop_that_waits_outlasts_another_key)
{
    struct slow_change change = stop_during_a_change("");

    desk_type(change.desk, "xyz");
    desk_await(change.desk, "xyz");
    close(change.table);
    desk_finish(change.desk, 128 + SIGTSTP);
    desk_enter(change.desk, "kill -KILL %1");
}

Test(jobs, a_stop_that_waits_is_called_off_by_sigcont)
{
    struct slow_change change = stop_during_a_change("");

    run_setup(change.desk->world, "kill -CONT $(cat wrapper)");
    desk_type(change.desk, "two\r");
    expect_not_in(desk_await(change.desk, "[two]"), "another pegg-run is stopped");
    close(change.table);
    desk_type(change.desk, "\004");
    desk_finish(change.desk, 0);
}

/* pegg-run is held, so that the SIGCONT comes before it has heard of the stop. */
Test(jobs, a_stop_that_is_over_does_not_stop_the_run)
{
    static const char *const options[] = { "", "--session work --session-owner $PPID" };

    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        struct desk *desk = start_wrapped(options[i], "echo $$ >command\nexec " LOOP);

        run_setup(desk->world, "kill -STOP $(cat wrapper); " AWAIT_STOP("wrapper") "kill -TSTP $(cat command)");
        run_setup(desk->world, AWAIT_STOP("command") "sleep 0.2; kill -CONT $(cat wrapper)");
        desk_type(desk, "on\r");
        desk_await(desk, "[on]");
        desk_type(desk, "\004");
        desk_finish(desk, 0);
    }
}

Test(jobs, a_ctrl_z_that_is_over_does_not_let_the_command_stop_the_clock)
{
    struct desk *desk = start_wrapped(
        "--timeout 5", "trap 'echo heard' TSTP; trap 'kill -STOP $$' CONT\necho started; while :; do read _; done");

    run_setup(desk->world, "kill -TSTP $(cat wrapper)");
    desk_await(desk, "heard");
    run_setup(desk->world, "kill -CONT $(cat wrapper)");
    desk_finish(desk, 124);
}

/* A second SIGCONT would cancel a Ctrl-Z that came between the two. */
Test(jobs, fg_continues_the_command_once)
{
    static const char *const options[] = { "", "--session work --session-owner $$" };

    if (product_is_sanitized())
        cr_skip_test("LeakSanitizer does not work under strace");
    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        struct desk *desk = desk_open();

        desk_enter(desk, TEXT("strace -DD -f -b execve -qq -o ../trace -e trace=kill pegg-run %s " LOOP, options[i]));
        desk_await(desk, "started");
        desk_type(desk, "\032");
        desk_finish(desk, 128 + SIGTSTP);
        desk_enter(desk, "fg");
        desk_type(desk, "two\r");
        desk_await(desk, "[two]");
        desk_type(desk, "\004");
        desk_finish(desk, 0);
        cr_expect_str_eq(run_setup(desk->world, "grep -c 'kill(-.*SIGCONT' ../trace"), "1\n");
    }
}

Test(jobs, keys_signal_a_command_that_does_not_read)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run sh -c 'echo started; exec sleep 100' | cat");
    desk_await(desk, "started");
    desk_type(desk, "\032");
    desk_finish(desk, 128 + SIGTSTP);
    desk_enter(desk, "fg");
    desk_await(desk, "| cat");
    EVENTUALLY(tcgetpgrp(desk->master) != desk->shell->pid);
    desk_type(desk, "\003");
    desk_finish(desk, 128 + SIGINT);
}

/* dash sends SIGCONT a moment after it has handed over the terminal, and that cancels a Ctrl-Z with any program. */
Test(jobs, a_background_run_leaves_the_keyboard_until_fg)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "echo.py",
                "import os, signal\nsignal.signal(signal.SIGCONT, lambda *_: None)\n"
                "signal.set_wakeup_fd(os.open('signals', os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK))\n"
                "print('started')\nwhile line := os.read(0, 99): print(f'[{line.decode().strip()}]')\n");
    desk_enter(desk, "pegg-run /usr/bin/python3 echo.py &");
    desk_await(desk, "started");
    desk_enter(desk, "echo $((6 * 7)); jobs");
    desk_await(desk, "42");
    expect_in(desk_finish(desk, 0), "Running");
    desk_enter(desk, "fg");
    desk_type(desk, "one\r");
    desk_await(desk, "[one]");
    run_setup(desk->world, "until [ -s signals ]; do sleep 0.02; done");

    desk_type(desk, "\032");
    desk_finish(desk, 128 + SIGTSTP);
    desk_enter(desk, "bg");
    desk_finish(desk, 0);
    desk_enter(desk, "fg");
    desk_type(desk, "two\r\004");
    expect_in(desk_finish(desk, 0), "[two]");
}

Test(jobs, a_prompt_outlasts_a_stop_and_ctrl_c_interrupts_the_asker)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "sh -c 'echo $$ >wrapper; exec pegg-run sh -c \"cat @out@/a; echo >went-on\"'");
    desk_await(desk, DESK_CHOICES);
    run_setup(desk->world, "kill -TSTP $(cat wrapper)");
    desk_finish(desk, 128 + SIGTSTP);
    desk_enter(desk, "fg");
    desk_answer(desk, "\003");
    expect_not_in(desk_finish(desk, 128 + SIGINT), "alpha-text");
    cr_expect_not(world_exists(desk->world, "went-on"));
}

Test(jobs, a_shell_inside_has_job_control_of_its_own)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run env PS1=inner: bash --norc");
    expect_not_in(desk_await(desk, "inner:"), "job control");
    /* Only the job's own output shows that readline has put the terminal's modes back. */
    desk_type(desk, "(echo job$((1 + 1)); exec tr a-z A-Z)\r");
    desk_await(desk, "job2");
    desk_type(desk, "two\r");
    desk_await(desk, "TWO");
    desk_type(desk, "\032");
    expect_in(desk_await(desk, "inner:"), "Stopped");
    desk_type(desk, "fg\r");
    desk_await(desk, "tr a-z A-Z");
    desk_type(desk, "three\r");
    desk_await(desk, "THREE");
    desk_type(desk, "\003");
    desk_await(desk, "inner:");
    desk_type(desk, "exit 7\r");
    desk_finish(desk, 7);
}
