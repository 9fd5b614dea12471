/* Job control, from outside the sandbox and within it. */
#include <signal.h>

#include "tests/e2e/terminal/desk.h"

#define ECHOER "pegg-run " LOOP
#define LOOP "sh -c 'echo started; while read line; do echo \"[$line]\"; done'"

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

Test(jobs, a_background_run_leaves_the_keyboard_until_fg)
{
    struct desk *desk = desk_open();

    desk_enter(desk, ECHOER " &");
    desk_await(desk, "started");
    desk_enter(desk, "echo $((6 * 7)); jobs");
    desk_await(desk, "42");
    expect_in(desk_finish(desk, 0), "Running");
    desk_enter(desk, "fg");
    desk_type(desk, "one\r");
    desk_await(desk, "[one]");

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
