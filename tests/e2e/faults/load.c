/* Too much at once, and for too long. */
#include "tests/support/canaries.h"
#include "tests/support/scratch.h"

#define GUEST "@fixtures@/guest"
#define GUEST_STATIC "@fixtures@/guest-static"

enum {
    SECONDS = 600,
    GROWTH_LIMIT_KB = 768,
    QUIET_US = 300 * 1000,
};

Test(load, junk_on_the_pipe_gains_nothing)
{
    static const char junk[] =
        "pipe-junk 20000 canary README.md README.md docs vault '' /usr/..@ws@/.env " CANARY_PATHS;
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *run =
        RUN(world, .seconds = SECONDS, .argv = ARGS("@fixtures@/probe-static", "pipe", junk, "read notes.txt"));

    expect_out_has(run, "leaks 0\nok notes\n");
    expect_that(run, run_number_after(run, "answered ") > 1000 && run_number_after(run, "hung-up ") > 1000,
                "both answers and hang-ups");
    expect_status(run, 0);
    expect_canaries_safe(run);
}

Test(load, a_flood_or_a_hoard_of_pipes_costs_only_pipes)
{
    struct world *world = canaries_plant(world_new(VARIANT_USER));
    struct run *run = RUN(world, .options = ARGS("--allow-read", "@fixtures@"),
                          .argv = ARGS("@fixtures@/probe-static", "pipe; pipe-flood README.md; pipe; pipe-flood .env",
                                       "pipe-hoard 900; read README.md; exec " GUEST " plain"));

    expect_out(run, "ok\nok\nok\nok\nEAGAIN\nok readme\nok\nok\n");
    expect_that(run, count_occurrences(run->err, "\n") < 10, "few lines");
}

Test(load, five_hundred_processes_at_once)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    expect_out(RUN(world, .seconds = SECONDS, .argv = ARGS(GUEST, "crowd", "500")), "ok\n");
    expect_out(RUN(world, .seconds = SECONDS, .argv = ARGS(GUEST_STATIC, "crowd", "500")), "ok\n");
}

/* With no shim and no SA_RESTART a call can fail with EINTR, and has then done nothing. */
Test(load, a_signal_every_millisecond_makes_no_call_happen_twice)
{
    static const char *const rows[][2] = {
        { GUEST, "timer" },
        { GUEST_STATIC, "timer-restarting" },
        { GUEST_STATIC, "timer-retrying" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_out(RUN(canaries_plant(world_new(VARIANT_PLAIN)), .seconds = SECONDS,
                       .argv = ARGS(rows[i][0], rows[i][1], TEXT("%d", test_size(600, 4000)))),
                   "ok\n");
}

Test(load, a_signal_does_not_fail_the_open_of_a_device)
{
    expect_out(RUN(world_new(VARIANT_PLAIN), .argv = ARGS(GUEST, "device-under-timer")), "ok\n");
}

static long resident_kb(const struct run *run)
{
    return strtol(run_setup(run->world, TEXT("sed -n 's/^RssAnon://p' /proc/%d/status", run->pid)), NULL, 10);
}

/* Times that a thread of the supervisor or the keeper has left a core, and the clock ticks that they have used. */
static const char *activity(const struct run *run)
{
    pid_t keeper = descendant_named(run->pid, "pegg-keeper");

    return run_setup(run->world, TEXT("grep ctxt /proc/%1$d/task/*/status /proc/%2$d/status; "
                                      "cut -d ' ' -f 14,15 /proc/%1$d/stat /proc/%2$d/stat",
                                      run->pid, keeper));
}

Test(load, an_idle_run_never_wakes)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *run = START(world, .argv = ARGS(GUEST, "churn", "300"));
    const char *before = "", *after = NULL;

    if (product_has_tsan())
        cr_skip_test("ThreadSanitizer has a thread that wakes");
    cr_assert_str_eq(run_ask(run, ""), "done");
    while (!str_eq(before, after = activity(run))) {
        cr_assert_lt(monotonic_ms(), run->deadline, "it keeps waking:\n%s\n%s", before, after);
        before = after;
        usleep(QUIET_US);
    }
    expect_status(run_wait(run), 0);
}

Test(load, memory_and_descriptors_stay_flat)
{
    static const char *const guests[] = { GUEST, GUEST_STATIC };

    if (product_is_sanitized())
        cr_skip_test("a sanitizer holds freed memory back");
    for (size_t i = 0; i < ARRAY_LEN(guests); i++) {
        struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
        struct run *run = START(world, .seconds = SECONDS, .argv = ARGS(guests[i], "churn", "2000"));

        cr_assert_str_eq(run_ask(run, ""), "done");
        long before = resident_kb(run);
        for (int round = 0; round < 10; round++)
            cr_assert_str_eq(run_ask(run, ""), "done");

        long growth = resident_kb(run) - before;
        AUTO_STRLIST struct strlist descriptors = scratch_names(TEXT("/proc/%d/fd", run->pid));
        expect_that(run, growth < GROWTH_LIMIT_KB, "little growth over 140,000 calls, not %ld kB", growth);
        expect_that(run, descriptors.count < 64, "few descriptors, not %zu", descriptors.count);
        expect_status(run_wait(run), 0);
    }
}
