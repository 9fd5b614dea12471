/* --max-memory and --max-processes. Every program here stops taking more by itself; see tests/fixtures/greedy.c. */
#include <signal.h>

#include "tests/support/run.h"

#define GREEDY "@fixtures@/greedy"

/* Its stdin stays open, so only a limit can end it. */
static struct run *await_kill(struct run *run)
{
    run_await_err(run, "the run was killed");
    run_wait(run);
    expect_status(run, EXIT_PAST_LIMIT);
    return run;
}

Test(limits, end_a_fork_loop_however_it_spreads)
{
    for (const char *const *way = ARGS("loop", "doubling", "detached"); *way; way++) {
        struct world *world = world_new(way[1] ? VARIANT_USER : VARIANT_PLAIN);
        struct run *run = START(world, .options = ARGS("--max-processes", "20", "--quiet"),
                                .argv = ARGS("@fixtures@/greedy-static", *way, "60", "0"));

        expect_err(await_kill(run), "pegg-run: the run was killed: it passed its limit of 20 processes "
                                    "(set by --max-processes or sandbox.maxProcesses)\n");
    }
}

Test(limits, the_last_process_that_fits_is_allowed_and_the_next_is_not)
{
    struct world *world = world_new(VARIANT_USER);
    const char *line = "for i in 1 2 3; do sleep 60 & done; echo ready; read go; sleep 60 & read go";
    struct run *run = START(world, .options = ARGS("--max-processes", "4"), .shell = line);

    run_await(run, "ready");
    /* The watcher has had its turn once one that started later, with one process more, has been killed. */
    await_kill(START(world, .options = ARGS("--max-processes", "3"), .shell = line));
    cr_expect_eq(kill(run->pid, 0), 0);
    run_send(run, "go\n");
    expect_err_has(await_kill(run), "4 processes");
}

Test(limits, end_a_hog_however_it_holds_its_memory)
{
    static const struct {
        const char *way, *processes, *mib;
    } rows[] = {
        { "private", "10", "6" }, { "shared", "10", "6" },      { "dropped", "1", "80" },
        { "memfd", "1", "80" },   { "last-thread", "1", "48" },
    };
    struct world *world = world_new(VARIANT_USER);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_err(await_kill(START(world, .options = ARGS("--max-memory", "32M"),
                                    .argv = ARGS(GREEDY, rows[i].way, rows[i].processes, rows[i].mib))),
                   "pegg-run: the run was killed: it passed its limit of 32 MiB of memory "
                   "(set by --max-memory or sandbox.maxMemory)\n");
}

Test(limits, count_no_page_twice_and_no_thread_or_reservation)
{
    static const struct {
        const char *way, *processes, *mib;
    } rows[] = {
        { "inherited", "10", "20" }, { "vfork", "1", "20" }, { "reserved", "4", "0" }, { "threads", "1", "0" }
    };
    struct world *world = world_new(VARIANT_USER);
    struct run *runs[ARRAY_LEN(rows)];

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        runs[i] = START(world, .options = ARGS("--max-memory", "32M", "--max-processes", "12"),
                        .argv = ARGS(GREEDY, rows[i].way, rows[i].processes, rows[i].mib));
        run_await(runs[i], "ready");
    }
    /* Longer than the longest gap between two measurements. A late watcher makes this pass, never fail. */
    usleep(400 * 1000);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_clean(run_wait(runs[i]), NULL);
}

Test(limits, let_node_use_webassembly)
{
    const char *script = "new WebAssembly.Memory({initial: 1, maximum: 65536}); setTimeout(console.log, 60, 'ran')";

    expect_clean(RUN(world_new(VARIANT_PLAIN), .options = ARGS("--max-memory", "128M", "--max-processes", "1"),
                     .argv = ARGS("node", "-e", script)),
                 "ran\n");
}

Test(limits, hold_for_an_mcp_server_by_its_entry)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"mcpServers\": {\"hog\": {\"command\": \"" GREEDY "\", \"args\": [\"loop\", \"9\", \"0\"],"
                "\"sandbox\": {\"maxProcesses\": 5}}}}");
    expect_err_has(await_kill(START(world, .options = ARGS("mcp", "hog"))), "5 processes");
}

Test(limits, go_on_holding_for_what_a_call_left_running)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *options = ARGS("--session", "s", "--max-processes", "6", "--report", "@out@/report");

    run_setup(world, "mkfifo go held");
    struct run *run = RUN(world, .options = options,
                          .shell = "(read x <go; for i in 1 2 3 4 5 6 7 8 9; do sleep 100 & done; wait) 1<>held &");
    expect_clean(run, "");
    cr_expect_not_null(strstr(world_read(world, "@out@/report"), "\"status\":0,\"set_by\":\"command\""));
    /* `held` ends only when every one of those processes has. */
    expect_status(RUN(world, .native = true, .shell = "exec <held; echo >go; cat", .seconds = 30), 0);
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "s")), 0);
}

Test(limits, an_untrusted_config_only_tightens)
{
    static const struct {
        const char *project, *holds;
        bool is_skipped;
    } rows[] = {
        { "\"maxProcesses\": 3", "3 processes", false },       { "\"maxProcesses\": 50", "6 processes", true },
        { "\"maxProcesses\": 0", "6 processes", true },        { "\"maxMemory\": \"2G\"", "6 processes", true },
        { "\"maxMemory\": \"512 MB\"", "6 processes", false },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json", "{\"sandbox\": {\"maxProcesses\": 6, \"maxMemory\": 1073741824}}");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        world_write(world, "tsforge.config.json", test_keep(xformat("{\"sandbox\": {%s}}", rows[i].project)));
        struct run *run = await_kill(START(world, .argv = ARGS(GREEDY, "loop", "9", "0")));

        expect_err_has(run, rows[i].holds);
        expect_that(run, !strstr(run->err, "skipped sandbox.max") == !rows[i].is_skipped, "a line only if it loosens");
    }
    expect_err_has(
        await_kill(START(world, .options = ARGS("--max-processes", "8"), .argv = ARGS(GREEDY, "loop", "9", "0"))),
        "8 processes");
}

Test(limits, a_bad_value_is_named)
{
    static const char *const rows[][3] = {
        { "--max-memory", "512", "from 1M" },
        { "--max-memory", "lots", "such as 512M" },
        { "--max-memory", "-1G", "such as 512M" },
        { "--max-memory", "1e9", "such as 512M" },
        { "--max-memory", "4GG", "such as 512M" },
        { "--max-memory", "9999T", "to 1024T" },
        { "--max-processes", "-1", "whole number" },
        { "--max-processes", "1.5", "whole number" },
        { "--max-processes", "99999999999999999999999", "whole number" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = ARGS(rows[i][0], rows[i][1]), .shell = "echo ran");

        expect_status(run, EXIT_CANNOT_START);
        expect_out(run, "");
        expect_err_has(run, rows[i][0]);
        expect_err_has(run, rows[i][2]);
    }
    world_write(world, "@home@/.pegg/pegg.json", "{\"sandbox\": {\"maxMemory\": 512}}");
    expect_err_has(RUN(world, .shell = "echo ran"), "maxMemory: expected a size from 1M");
}
