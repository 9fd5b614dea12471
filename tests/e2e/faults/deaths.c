/* A part of pegg-run is killed. run_wait() fails the test if any process is left to hold the output open. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/e2e/faults/sleeper.h"
#include "tests/support/canaries.h"
#include "tests/support/listener.h"
#include "tests/support/scratch.h"

enum {
    DELAY_BITS = 15, /* Delays are spread evenly over the powers of two, in microseconds. */
};

/* Processes that resist being ended, come and go, and keep trying. They end by themselves long after the deadline. */
static const char busy[] = "trap '' TERM HUP; setsid sleep 100 & (setsid sleep 100 &); echo started; "
                           "while cat README.md; do cat .env vault/key; mkdir a; mv a b; rmdir b; done";

static void kill_at_many_moments(bool kills_keeper)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    uint64_t seed = 1;

    for (int moment = 0; moment < test_size(30, 150); moment++) {
        struct run *run = START(world, .shell = busy, .env = ARGS("TMPDIR=@root@"));
        pid_t victim = run->pid;

        /* Until its exec the command has the keeper's name, but it leads no session. */
        while (kills_keeper && (!(victim = descendant_named(run->pid, "pegg-keeper")) || getsid(victim) != victim))
            cr_assert_lt(monotonic_ms(), run->deadline, "no keeper\n%s", run_describe(run));
        if (moment % 2)
            run_await(run, "started\n");
        usleep(random_below(&seed, 1U << random_below(&seed, DELAY_BITS)));
        kill(victim, SIGKILL);
        expect_canaries_safe(run_wait(run));
        if (kills_keeper) {
            expect_status(run, EXIT_CANNOT_START);
            expect_err_has(run, "the keeper process died");
        } else {
            expect_signal(run, SIGKILL);
        }
    }
}

Test(deaths, of_the_supervisor_at_any_moment)
{
    kill_at_many_moments(false);
}

Test(deaths, of_the_keeper_at_any_moment)
{
    kill_at_many_moments(true);
}

Test(deaths, of_the_supervisor_while_the_keeper_is_stopped)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = SLEEPER " & wait");

    run_await(run, "started\n");
    pid_t keeper = descendant_named(run->pid, "pegg-keeper");
    cr_assert_gt(keeper, 0);
    kill(keeper, SIGSTOP);
    kill(run->pid, SIGKILL);
    expect_signal(run_wait(run), SIGKILL);
}

/* Nobody is left to end the command, but it is still confined, and nobody else can answer for the supervisor. */
Test(deaths, of_both_at_once_leave_a_process_that_can_open_nothing)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *run = START(world, .argv = ARGS("@fixtures@/probe"), .env = ARGS("TMPDIR=@root@"));
    siginfo_t info;

    cr_assert_str_eq(run_ask(run, "read README.md"), "ok readme");
    pid_t keeper = descendant_named(run->pid, "pegg-keeper");
    cr_assert_gt(keeper, 0);
    kill(run->pid, SIGSTOP);
    cr_assert_eq(waitid(P_PID, (id_t)run->pid, &info, WSTOPPED | WNOWAIT), 0);
    kill(keeper, SIGKILL);
    kill(run->pid, SIGKILL);
    cr_assert_eq(waitid(P_PID, (id_t)run->pid, &info, WEXITED | WNOWAIT), 0);
    cr_expect_str_eq(run_ask(run, "read .env"), "ENOSYS");
    cr_expect_str_eq(run_ask(run, "read README.md"), "ENOSYS");
    cr_expect_str_eq(run_ask(run, "unlink notes.txt"), "ENOSYS");
    expect_canaries_safe(run_wait(run));
}

/* The provider is a listener that never answers, so each judge is still at work when it is killed. */
Test(deaths, of_the_judge_deny)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct pollfd provider = listen_loopback(world, SOCK_STREAM, "@port@");

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"permission\":{\"default\":\"semi-judge\"},\"providers\":[{\"provider\":\"openrouter\","
                "\"api_key\":\"key\",\"model\":\"model\",\"base_url\":\"http://127.0.0.1:@port@/v1\"}]}");
    for (int waits_for_request = 0; waits_for_request < 2; waits_for_request++) {
        struct run *run = START(world, .argv = ARGS("cat", "@out@/key"));
        struct pollfd ended = { run->pidfd, POLLIN, 0 };
        unsigned killed = 0;

        while (poll(&ended, 1, 1) == 0 && monotonic_ms() < run->deadline) {
            pid_t judge =
                waits_for_request && poll(&provider, 1, 0) == 0 ? 0 : descendant_named(run->pid, "pegg-judge");

            killed += judge && kill(judge, SIGKILL) == 0;
        }
        expect_denial(run_wait(run), "judge");
        expect_canaries_safe(run);
        expect_that(run, killed > 0, "a judge to kill");
        while (listener_take(&provider))
            continue;
    }
    close(provider.fd);
}
