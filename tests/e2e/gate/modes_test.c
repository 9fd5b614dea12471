/* Which calls reach the gate. */
#include "tests/e2e/gate/asking.h"

static void set_permission(const struct world *world, const char *members)
{
    world_write(world, "@home@/.pegg/pegg.json", test_keep(xformat("{\"permission\":{%s}}", members)));
}

/* With no provider, the judge modes fall to the approver. */
Test(modes, each_mode_before_the_call_and_out_of_bounds)
{
    static const struct {
        const char *permission, *tool;
        size_t before, outside;
    } rows[] = {
        { "", "run", 0, 1 },
        { "\"default\":\"allow\"", "run", 0, 0 },
        { "\"default\":\"ask\"", "run", 1, 1 },
        { "\"default\":\"judge\"", "run", 1, 1 },
        { "\"default\":\"semi-ask\"", "run", 0, 1 },
        { "\"default\":\"semi-judge\"", "run", 0, 1 },
        { "\"default\":\"nonsense\"", "run", 1, 1 },
        { "\"default\":\"allow\",\"rules\":{\"mine\":\"ask\"}", "mine", 1, 1 },
        { "\"default\":\"ask\"", "read", 0, 1 },
        { "\"default\":\"allow\"", "read", 0, 1 },
        { "\"rules\":{\"read\":\"ask\"}", "read", 1, 1 },
        { "", "exitplanmode", 1, 1 },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "inside", "in");
    world_write(world, "@out@/file", "out");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        set_permission(world, rows[i].permission);
        struct run *run = RUN(world, .options = ARGS("--tool", rows[i].tool, ANSWERING("allow")),
                              .argv = ARGS("cat", "inside", "@out@/file"));
        expect_out(run, "inout");
        expect_questions(run, rows[i].before + rows[i].outside);

        run = RUN(world, .options = ARGS("--tool", rows[i].tool), .argv = ARGS("cat", "inside", "@out@/file"));
        expect_out(run, rows[i].before ? "" : rows[i].outside ? "in" : "inout");
        expect_status(run, rows[i].before ? 126 : rows[i].outside ? 1 : 0);
    }
}

Test(modes, askuserquestion_is_never_gated)
{
    struct world *world = world_new(VARIANT_PLAIN);

    set_permission(world, "\"default\":\"ask\",\"rules\":{\"askuserquestion\":\"ask\"}");
    expect_clean(RUN(world, .options = ARGS("--tool", "askuserquestion"), .argv = ARGS("echo", "hi")), "hi\n");
}

Test(modes, the_bash_policy)
{
    static const struct {
        const char *line;
        size_t questions;
    } rows[] = {
        { "pwd", 0 },      { "ls -la", 0 },   { "git --version", 0 }, { "/bin/ls", 1 },  { "echo hi", 1 },
        { "ls; pwd", 1 },  { "ls | cat", 1 }, { "ls && pwd", 1 },     { "ls >out", 1 },  { "ls $HOME/..", 1 },
        { "ls `pwd`", 1 }, { "ls\npwd", 1 },  { "ls {.,.}", 1 },      { "lsblk -V", 1 }, { "A=1 ls", 1 },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = ARGS(ANSWERING("no"), "-c", rows[i].line));

        expect_status(run, rows[i].questions ? 126 : 0);
        expect_questions(run, rows[i].questions);
    }
    cr_expect_not(world_exists(world, "out"));
}

Test(modes, the_ways_past_the_gate_on_a_line)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("-c", "echo hi"));

    expect_denial(run, "no interactive prompt available");
    expect_err_has(run, "--tool run -c");
    expect_err_has(run, "--allow-command 'echo hi'");
    expect_clean(RUN(world, .options = ARGS("--tool", "run", "-c", "echo hi")), "hi\n");
    expect_clean(RUN(world, .options = ARGS("--allow-command", "echo", "-c", "echo hi")), "hi\n");
    expect_clean(RUN(world, .options = ARGS("--agent", "explorer", "-c", "ls | cat")), "");
    expect_clean(RUN(world, .options = ARGS("--policy-mode", "bypassPermissions", "-c", "echo hi")), "hi\n");
}

Test(modes, an_approved_line_still_runs_in_the_sandbox)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "secret");
    struct run *run = RUN(world, .options = ARGS(ANSWERING("allow"), "-c", "echo ran; cat .env"));
    expect_out(run, "ran\n");
    expect_questions(run, 1);
}

Test(modes, an_approved_command_passes_that_on_to_what_it_starts)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("--policy-mode", "acceptEdits", ANSWERING("allow"), "-c",
                                                 "sh -c '/bin/echo a; /bin/echo b'"));

    expect_clean(run, "a\nb\n");
    expect_questions(run, 1);
}

Test(modes, unattended_modes_ask_nobody)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    for (const char *const *mode = ARGS("ci", "dontAsk"); *mode; mode++) {
        struct run *run =
            RUN(world, .options = ARGS("--policy-mode", *mode, ANSWERING("allow")), .argv = ARGS("cat", "@out@/file"));

        expect_out(run, "");
        expect_questions(run, 0);
    }
}

Test(modes, with_nobody_to_answer_stdin_is_left_alone)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    struct run *run = RUN(world, .shell = "cat @out@/file; cat", .input = "a\nallow\n");
    expect_denial(run, "out of bounds");
    expect_out(run, "a\nallow\n");

    /* Here stdin stays open and silent, so a read would never return. */
    run = START(world, .options = ARGS("-c", "echo hi"));
    run_await_err(run, "permission denied for tool \"bash\"");
    expect_status(run_wait(run), 126);
}

Test(modes, a_run_that_is_never_gated_loads_neither_libcurl_nor_libcrypto)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    world_write(world, PERMISSIONS, "{\"allowed\":{\"bash:0\":{}}}");
    for (int gated = 0; gated < 2; gated++) {
        struct run *run = START(world, .shell = gated ? "cat @out@/file; echo ready; read x" : "echo ready; read x");

        run_await(run, "ready\n");
        const char *maps = run_setup(world, test_keep(xformat("cat /proc/%d/maps 2>/dev/null || true", run->pid)));
        run_wait(run);
        if (!maps[0])
            cr_skip_test("only root can read the supervisor's memory map");
        cr_expect_not(strstr(maps, "libcurl"));
        cr_expect_eq(strstr(maps, "libcrypto") != NULL, gated);
    }
}
