/* How a session ends, also when one of pegg-run's processes is killed. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/file.h"
#include "proc/tree.h"
#include "tests/e2e/sessions/session.h"

#define STUBBORN "trap '' TERM; echo >@tmp@; setsid " SLEEPER

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
};

TestSuite(ends, .timeout = 120);

static bool is_listed(const struct world *world)
{
    return str_starts(RUN(world, .options = ARGS("sessions"))->out, "work ");
}

Test(ends, stop_leaves_nothing_and_the_next_call_starts_afresh)
{
    struct world *world = session_world(VARIANT_USER);
    pid_t pid = mark_pid(world, "@pid@", CALL(world, STUBBORN));
    struct run *running = START(world, .options = JOINING(), .shell = "echo started; sleep 1000");

    run_await(running, "started");
    struct run *run = RUN(world, .options = ARGS("sessions"));
    expect_out_has(run, "work  @ws@  last call ");
    expect_out_has(run, "@pid@  sleep\n");
    expect_out_has(RUN(world, .options = ARGS("sessions", "--json")), "\"owner\":@test@,\"calls\":1,");
    session_stop(world);
    cr_expect_not(is_running(pid));
    cr_expect_not(world_exists(world, "@tmp@"));
    expect_status(run_wait(running), 137);
    expect_err_has(running, "the session work has ended");
    expect_clean(CALL(world, "ls $TMPDIR", "--workspace", "@out@"), "");
    session_stop(world);
}

Test(ends, it_ends_with_its_owner)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct run *owner = START(world, .native = true, .argv = ARGS("cat"));

    world_mark(world, "@owner@", "%d", owner->pid);
    pid_t pid = mark_pid(world, "@pid@", CALL(world, "echo >@tmp@; " SLEEPER, "--session-owner", "@owner@"));
    pid_t holder = session_holder(world);
    run_wait(owner);
    expect_end_of(holder);
    cr_expect_not(is_running(pid));
    cr_expect_not(world_exists(world, "@tmp@"));
}

/* The holder takes the time of the last call from that file, whenever it wakes. */
static void put_last_call_back(const struct world *world, time_t seconds)
{
    struct timespec then[2] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = time(NULL) - seconds } };

    cr_assert_eq(utimensat(AT_FDCWD, world_path(world, "@home@/.pegg/sessions/v1/work/info"), then, 0), 0);
}

Test(ends, it_ends_after_an_idle_hour_or_a_day_with_no_call)
{
    static const struct {
        const char *line;
        time_t lasts;
    } rows[] = { { "echo $$", HOUR }, { SLEEPER, 24 * HOUR } };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = session_world(VARIANT_PLAIN);
        pid_t pid = mark_pid(world, "@pid@", CALL(world, rows[i].line)), holder = session_holder(world);

        put_last_call_back(world, rows[i].lasts - MINUTE);
        cr_expect(is_listed(world) && is_listed(world));
        put_last_call_back(world, rows[i].lasts - 1);
        is_listed(world);
        expect_end_of(holder);
        cr_expect_not(is_running(pid));
    }
}

Test(ends, killing_any_of_pegg_runs_processes_leaves_no_survivor_and_no_litter)
{
    enum victim {
        FRONT,
        SUPERVISOR,
        KEEPER,
        HOLDER,
        VICTIM_COUNT
    };

    for (int i = 1; i < 2 * VICTIM_COUNT; i++) {
        enum victim victim = (enum victim)(i / 2);
        bool is_under_way = i % 2;
        struct world *world = session_world(VARIANT_PLAIN);

        world_folder(world, "@root@/temp");
        struct run *run =
            START(world, .options = JOINING(), .env = ARGS("TMPDIR=@root@/temp"),
                  .shell = is_under_way ? "echo >@tmp@; setsid " SLEEPER "; wait" : "echo >@tmp@; setsid " SLEEPER);
        run_await(run, "\n");
        pid_t pid = mark_pid(world, "@pid@", is_under_way ? run : run_wait(run));
        pid_t keeper = parent_of(is_under_way ? parent_of(pid) : pid);
        pid_t pids[VICTIM_COUNT] = { run->pid, parent_of(keeper), keeper, session_holder(world) };

        cr_assert_gt(pids[victim], 1);
        kill(pids[victim], SIGKILL);
        expect_end_of(pid);
        expect_end_of(pids[SUPERVISOR]);
        expect_end_of(pids[KEEPER]);
        if (is_under_way)
            expect_that(run, run_wait(run)->status != 0, "a failure");
        expect_clean(CALL(world, "test -e @tmp@ && echo kept || echo fresh"), victim == HOLDER ? "fresh\n" : "kept\n");
        session_stop(world);
        expect_clean(RUN(world, .native = true, .shell = "ls @root@/temp; test ! -e @tmp@"), "");
    }
}

Test(ends, the_holder_removes_the_private_files_of_a_call_that_is_killed)
{
    struct world *world = session_world(VARIANT_PLAIN);

    world_write(world, "@home@/.npmrc", "fund=false\n");
    struct run *run = START(world, .options = JOINING(), .shell = "while read line; do eval \"$line\"; done");
    const char *copy = run_ask(run, "echo $npm_config_userconfig"), *made = run_ask(run, "mktemp -p /dev/shm");
    const char *replaced = run_ask(run, "mktemp -p /dev/shm"), *shared = run_ask(run, "mktemp");
    pid_t keeper = (pid_t)strtol(run_ask(run, "echo $PPID"), NULL, 10);

    run_setup(world, TEXT("test -f %s && test -f %s && mv $(mktemp -p /dev/shm) %s", copy, made, replaced));
    kill(parent_of(keeper), SIGKILL);
    run_wait(run);
    SOON(access(copy, F_OK) < 0 && access(made, F_OK) < 0);
    expect_clean(CALL(world, TEXT("test -f %s", shared)), "");
    cr_expect_eq(unlink(replaced), 0, "%s was not the call's", replaced);
    session_stop(world);
}

Test(ends, stop_removes_the_private_files_of_a_call_whose_supervisor_is_stopped)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct run *run = START(world, .options = JOINING(), .shell = "while read line; do eval \"$line\"; done");
    const char *made = run_ask(run, "mktemp -p /dev/shm");
    pid_t supervisor = parent_of((pid_t)strtol(run_ask(run, "echo $PPID"), NULL, 10));

    cr_assert_eq(access(made, F_OK), 0);
    kill(supervisor, SIGSTOP);
    session_stop(world);
    kill(supervisor, SIGKILL);
    run_wait(run);
    cr_expect_lt(unlink(made), 0, "%s was left", made);
}

static unsigned long wake_ups_of(const pid_t *pids, size_t count)
{
    unsigned long sum = 0;

    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *pattern = xformat("/proc/%d/task/*/status", pids[i]);
        glob_t threads;

        cr_assert_eq(glob(pattern, 0, NULL, &threads), 0);
        for (size_t j = 0; j < threads.gl_pathc; j++) {
            AUTO_BUF struct buf text = { 0 };

            file_read_at(AT_FDCWD, threads.gl_pathv[j], 0, SIZE_MAX, &text);
            for (const char *at = buf_str(&text); (at = strstr(at, "ctxt_switches:")); at++)
                sum += strtoul(at + strlen("ctxt_switches:"), NULL, 10);
        }
        globfree(&threads);
    }
    return sum;
}

/* For longer than any of pegg-run's periods. */
static bool stay_asleep(const pid_t *pids, size_t count)
{
    unsigned long before = wake_ups_of(pids, count);

    usleep(400 * 1000);
    return wake_ups_of(pids, count) == before;
}

Test(ends, nothing_wakes_in_an_idle_session)
{
    struct world *world = session_world(VARIANT_PLAIN);

    if (product_has_tsan())
        cr_skip_test("ThreadSanitizer has a clock of its own");
    world_write(world, ".gitignore", "*.out\n");
    pid_t keeper = parent_of(mark_pid(world, "@pid@", CALL(world, "echo >file; sleep 1000 >log.out & echo $!")));
    const pid_t pids[] = { keeper, parent_of(keeper), session_holder(world) };

    SOON(stay_asleep(pids, ARRAY_LEN(pids)));
    session_stop(world);
}
