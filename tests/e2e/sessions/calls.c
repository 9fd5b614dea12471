/* One call: its workspace, its status, its output and its signals. */
#include <signal.h>

#include "tests/e2e/sessions/session.h"

TestSuite(calls, .timeout = 120);

Test(calls, the_first_fixes_the_workspace)
{
    struct world *world = session_world(VARIANT_PLAIN);

    world_write(world, "@out@/file", "outside");
    world_write(world, "@out@/tsforge.config.json", "{ broken");
    expect_clean(CALL(world, "echo inside >file"), "");
    struct run *run = RUN(world, .options = JOINING(), .folder = "@out@", .shell = "cat @ws@/file file");
    expect_out(run, "inside\n");
    expect_denial(run, "read @out@/file: out of bounds");
    expect_clean(RUN(world, .env = ARGS("PEGG_SESSION=work"), .folder = "@home@", .shell = "cat @ws@/file"),
                 "inside\n");
    expect_clean(CALL(world, "cat file", "--workspace", "@ws@"), "inside\n");
    run = CALL(world, "echo ran", "--workspace", "@out@");
    expect_status(run, 125);
    expect_out(run, "");
    expect_err_has(run, "the workspace of the session work is @ws@, not @out@");
    session_stop(world);
}

Test(calls, bad_names_and_owners_are_refused)
{
    static const char *const rows[][5] = {
        { "cannot name a session", "--session", "../up" },
        { "cannot name a session", "--session", "a/b" },
        { "cannot name a session", "--session", ".." },
        { "cannot name a session", "--session", "two words" },
        { "expected the id of a process", "--session=work", "--session-owner", "12x" },
        { "there is no such process", "--session=work", "--session-owner", "2147483647" },
        { "give --session NAME too", "--session-owner", "1" },
    };
    struct world *world = session_world(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = rows[i] + 1, .shell = "echo ran");

        expect_status(run, 125);
        expect_out(run, "");
        expect_err_has(run, rows[i][0]);
    }
    expect_clean(RUN(world, .options = ARGS("sessions")), "There are no sessions.\n");
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "work")), 1);
}

/* RUN() waits for the end of both pipes, so these also show that nothing holds them. */
Test(calls, a_call_returns_with_its_status_and_all_its_output)
{
    struct world *world = session_world(VARIANT_USER);

    expect_status(CALL(world, "exit 3"), 3);
    expect_signal(CALL(world, "kill -USR2 $$"), SIGUSR2);
    expect_signal(CALL(world, "sleep 1000 & kill -USR2 $$"), SIGUSR2);
    struct run *run = CALL(world, "sleep 1000 & seq 100000; echo last >&2; exit 7");
    expect_status(run, 7);
    expect_err(run, "last\n");
    expect_that(run, count_occurrences(run->out, "\n") == 100000, "every line");
    expect_clean(RUN(world, .native = true, .shell = "@pegg-run@ --session work yes | head -1"), "y\n");
    session_stop(world);
}

Test(calls, what_is_left_running_can_go_on_writing_under_its_own_rules)
{
    struct world *world = session_world(VARIANT_PLAIN);

    world_write(world, "@out@/file", "granted");
    world_write(world, "@out@/other", "not granted");
    expect_clean(
        CALL(world,
             "mkfifo go done; (read _ <go; seq 100000 && seq 100000 >&2 && cat @out@/file @out@/other 2>log >done) &",
             "--allow-read", "@out@/file", "--timeout", "30"),
        "");
    expect_clean(CALL(world, "echo >go; cat done"), "granted");
    /* A line can be added to a file only through a copy of the process's descriptor. */
    expect_out_has(CALL(world, "cat log"),
                   world->variant & VARIANT_OUTER_FILTER ? "Permission denied" : "read @out@/other: out of bounds");
    expect_denial(CALL(world, "cat @out@/file"), "out of bounds");
    session_stop(world);
}

Test(calls, a_call_that_is_told_to_end_takes_its_processes_along)
{
    struct world *world = session_world(VARIANT_PLAIN);
    pid_t earlier = mark_pid(world, "@earlier@", CALL(world, SLEEPER));
    struct run *run = START(world, .options = JOINING(), .shell = SLEEPER "; wait");

    run_await(run, "\n");
    kill(run->pid, SIGTERM);
    expect_signal(run_wait(run), SIGTERM);
    cr_expect_not(is_running(mark_pid(world, "@own@", run)));
    expect_status(CALL(world, "sleep 1000", "--timeout", "0.05"), 124);
    cr_expect(is_running(earlier));
    session_stop(world);
}

Test(calls, the_undo_step_and_the_loss_line_are_out_when_the_call_returns)
{
    struct world *world = session_world(VARIANT_PLAIN);

    world_write(world, "notes", "only copy");
    struct run *run = CALL(world, "sleep 1000 & rm notes", "--allow-delete", "notes");
    expect_err_has(run, "removed or overwrote work that git has no copy of: notes");
    run = RUN(world, .options = ARGS("undo"));
    expect_status(run, 0);
    expect_file(run, "notes", "only copy");
    session_stop(world);
}

Test(calls, fifty_first_calls_at_once_make_one_session)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct run *runs[50];

    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        runs[i] = START(world, .options = JOINING(), .input = "",
                        .shell = "echo >>@tmp@-log; echo >>$TMPDIR/log; echo $TMPDIR");
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        expect_clean(run_wait(runs[i]), runs[0]->out);
    expect_clean(CALL(world, "cat @tmp@-log $TMPDIR/log | wc -l"), "100\n");
    session_stop(world);
}
