/* How a run ends, and that nothing of it remains. run_wait() itself fails if a survivor holds the output open. */
#include <signal.h>

#include "tests/support/run.h"

/* Leaves a process in a session of its own that ignores TERM, and prints "daemon" once it stands. */
#define DAEMON "(setsid sh -c 'trap \"\" TERM HUP; echo daemon; exec sleep 600' &) | head -n 1; "

Test(life, the_status_is_the_commands)
{
    FOR_EACH_WORLD(world) {
        expect_clean(RUN(world, .argv = ARGS("true")), "");
        expect_status(RUN(world, .argv = ARGS("false")), 1);
        expect_status(RUN(world, .shell = "exit 255"), 255);
        expect_status(RUN(world, .argv = ARGS("@fixtures@/probe-static", "exit 42")), 42);
        expect_clean(RUN(world, .options = ARGS("--quiet", "echo", "--help", "me")), "--help me\n");
    }
}

Test(life, a_death_by_signal_is_passed_on_as_one)
{
    FOR_EACH_WORLD(world) {
        expect_signal(RUN(world, .shell = "kill -TERM $$"), SIGTERM);
        expect_signal(RUN(world, .shell = "kill -KILL $$"), SIGKILL);
        expect_signal(RUN(world, .shell = "kill -PIPE $$"), SIGPIPE);
    }
}

Test(life, a_command_that_cannot_run_is_named)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .argv = ARGS("no-such-program"));

    expect_status(run, 127);
    expect_err_has(run, "no-such-program");
    expect_status(RUN(world, .argv = ARGS("./missing")), 127);
    world_write(world, "text", "not a program");
    run = RUN(world, .argv = ARGS("./text"));
    expect_status(run, 126);
    expect_err_has(run, "./text: Permission denied (it is not an executable file)");
}

Test(life, a_slip_in_the_usage_gets_a_hint)
{
    static const struct {
        const char *words[3];
        const char *hint;
    } rows[] = {
        { { "docter" }, "did you mean `pegg-run doctor`?" },
        { { "--plan", "decisions" }, "a subcommand comes before its options: pegg-run decisions" },
        { { "help" }, "did you mean `pegg-run --help`?" },
        { { "ls -la" }, "a shell line with -c" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = rows[i].words);

        expect_status(run, 127);
        expect_err_has(run, rows[i].hint);
    }
    expect_err(RUN(world, .argv = ARGS("no-such-program")), "pegg-run: no-such-program: command not found\n");
    expect_status(RUN(world, .options = ARGS("doctor", "-h")), 0);
}

Test(life, a_signal_to_pegg_run_reaches_the_command)
{
    static const int signals[] = { SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1 };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        world_mark(world, "@signal@", "%d", signals[i]);

        struct run *run =
            START(world, .shell = "trap 'echo caught; exit 7' @signal@; echo ready; while :; do read x; done");
        run_await(run, "ready\n");
        kill(run->pid, signals[i]);
        run_await(run, "caught\n");
        expect_status(run_wait(run), 7);
    }
}

Test(life, the_command_starts_with_the_callers_signal_state)
{
    const char *const *argv = ARGS("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status");

    FOR_EACH_WORLD(world)
        expect_clean(RUN(world, .argv = argv), RUN(world, .native = true, .argv = argv)->out);
}

Test(life, a_timeout_ends_everything)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("--timeout", "1"), .shell = DAEMON "trap '' TERM; sleep 600");

    expect_status(run, 124);
    expect_err_has(run, "timed out");
    expect_clean(RUN(world, .options = ARGS("--timeout", "600"), .argv = ARGS("echo", "quick")), "quick\n");
}

Test(life, leftovers_are_ended_and_named)
{
    FOR_EACH_WORLD(world) {
        struct run *run = RUN(world, .shell = "(setsid @fixtures@/probe pid pause &) | head -n 1; exit 5",
                              .options = ARGS("--allow-read", "@fixtures@"));

        expect_status(run, 5);
        expect_err_has(run, "probe");
        expect_that(run, str_starts(run->out, "ok ") && kill((pid_t)strtol(run->out + 3, NULL, 10), 0) < 0,
                    "the leftover to be gone");
    }
}

Test(life, killing_pegg_run_leaves_no_process)
{
    static const int signals[] = { SIGTERM, SIGKILL };

    FOR_EACH_WORLD(world) {
        for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
            struct run *run = START(world, .shell = DAEMON "exec sleep 600");

            run_await(run, "daemon\n");
            kill(run->pid, signals[i]);
            expect_signal(run_wait(run), signals[i]);
        }
    }
}

Test(life, the_temp_folder_is_private_and_goes_with_the_run)
{
    FOR_EACH_WORLD(world) {
        struct run *run = RUN(world, .shell = "mkdir $TMPDIR/a && touch $TMPDIR/a/b && stat -c %a $TMPDIR >&2 && "
                                              "printf %s $TMPDIR");

        expect_err(run, "700\n");
        expect_that(run, run->out[0] == '/' && !world_exists(world, run->out), "the temp folder to be gone");
    }
}

Test(life, a_nested_run_explains_itself)
{
    struct world *world = world_new(VARIANT_PLAIN);

    for (int cleared = 0; cleared < 2; cleared++) {
        struct run *run = RUN(world, .options = ARGS("--allow-read", "@pegg-run@"),
                              .argv = ARGS("env", cleared ? "-uPEGG_SANDBOX" : "A=b", "@pegg-run@", "touch", "ran"));

        expect_status(run, 125);
        expect_err_has(run, "already inside a pegg-run sandbox");
        expect_file(run, "ran", NULL);
    }
}

Test(life, a_waiting_fifo_holds_up_nobody)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "file", "file\n");
        expect_clean(RUN(world, .shell = "mkfifo a b; cat a >got & cat b >>got & cat file; echo a >a; cat file; "
                                         "echo b >b; wait; sort got"),
                     "file\nfile\na\nb\n");
    }
}
