/* Where denial lines go, and what pegg-run does when it is started inside. */
#include "tests/e2e/profiles/agent.h"

#define LINE                                                                                                 \
    "pegg-run: permission denied for tool \"run\": read @out@/file: out of bounds (allow with --allow-read " \
    "@out@/file)\n"
#define CAT "cat: @out@/file: Permission denied\n"

Test(inside, each_denied_command_gets_its_line)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "@out@/file", "canary\n");
        struct run *run = RUN(world, UNDER("claude"),
                              .shell = "cat @out@/file 2>&1 | cat; cat @out@/file 2>&1 | cat; cat @out@/file 2>>log; "
                                       "cat log");
        expect_clean(run, LINE CAT LINE CAT LINE CAT);
    }
}

Test(inside, a_line_goes_nowhere_that_the_caller_could_not_write_and_holds_nothing_up)
{
    struct world *world = agent_world("");
    struct run *run = RUN(world, UNDER("claude"), .shell = "cat @out@/file 2<a");

    expect_file(run, "a", "alpha\n");
    expect_denial(run, "read @out@/file");

    run = RUN(world, UNDER("claude"),
              .shell = "mkfifo full; exec 3<>full; dd if=/dev/zero of=full bs=4k oflag=nonblock 2>/dev/null; "
                       "grep -s . @out@/file 2>&3; echo went on");
    expect_out(run, "went on\n");
    expect_denial(run, "read @out@/file");
}

Test(inside, the_agents_own_denials_are_left_for_its_hook)
{
    struct world *world = agent_world("");

    world_write(world, ".env", "KEY=canary\n");
    struct run *run = RUN(world, UNDER("claude"), .shell = "read x <@out@/file; cat \"$TMPDIR/pegg-denials\"");
    expect_out(run, LINE);
    expect_denial(run, "read @out@/file");
    expect_denial(RUN(world, UNDER("claude"), .shell = "read x <.env"), "read .env");
    expect_out_has(RUN(world, UNDER("claude"), .shell = "(. ./.env; echo $KEY) 2>&1 | cat"), "pegg-masked");

    run = RUN(world, UNDER("claude"), .shell = "ln -s @ws@/a \"$TMPDIR/pegg-denials\"; read x <@out@/file");
    expect_denial(run, "read @out@/file");
    expect_file(run, "a", "alpha\n");
}

Test(inside, a_shell_starts_in_silence_and_a_refused_git_says_why)
{
    struct world *world = agent_world("");

    world_write(world, "@home@/.bash_profile", "echo canary\n");
    expect_clean(RUN(world, UNDER("codex"), .shell = "bash -lc 'echo ran' 2>&1"), "ran\n");
    expect_out_has(RUN(world, UNDER("codex"), .shell = "cat ~/.bash_profile 2>&1"), "Permission denied");

    run_setup(world,
              "git switch -qc other && touch .envrc && git add . && git -c user.name=U -c user.email=u@example.test "
              "commit -qm second && git switch -q -");
    struct run *run = RUN(world, UNDER("codex"), .shell = "git switch other 2>>log; cat log");
    expect_status(run, 0);
    expect_out_has(run, "git switch was refused midway");
}

Test(inside, an_mcp_entry_runs_under_the_outer_sandbox_unless_it_has_rules)
{
    struct world *world = agent_world("");
    static const char *const refused[] = { "--no-network plain", "--allow-read @out@ plain", "boxed", "ruled",
                                           "gated" };

    world_write(
        world, "@home@/.pegg/pegg-run.json",
        "{\"mcpServers\":{\"named\":{\"command\":\"printenv\",\"args\":[\"A\",\"TOKEN\"],"
        "\"env\":{\"A\":\"on\",\"TOKEN\":\"canary\"}},\"boxed\":{\"command\":\"true\",\"sandbox\":{\"hosts\":[]}}},"
        "\"policy\":{\"rules\":{\"deny\":[{\"toolName\":\"mcp__ruled__drop\"}]}},"
        "\"permission\":{\"rules\":{\"mcp__gated__*\":\"ask\"}}}");
    struct run *run =
        RUN(world, UNDER("claude"), .shell = "@pegg-run@ mcp --env B=given plain -- sh -c 'echo $B; cat @out@/file'");
    expect_out(run, "given\n");
    expect_err_has(run, "in your config without the credentials in TOKEN");
    expect_denial(run, "read @out@/file");
    expect_out(RUN(world, UNDER("claude"), .shell = "@pegg-run@ mcp named"), "on\n");
    for (size_t i = 0; i < ARRAY_LEN(refused); i++) {
        run = RUN(world, UNDER("claude"), .shell = test_keep(xformat("@pegg-run@ mcp %s -- echo ran", refused[i])));
        expect_out(run, "");
        expect_err_has(run, "it has rules of its own");
    }
}

Test(inside, typing_pegg_run_loosens_nothing)
{
    struct world *world = agent_world("");
    struct run *run =
        RUN(world, UNDER("claude"),
            .shell = "@pegg-run@ --allow-read @out@ -- cat @out@/file; @pegg-run@ grants add --allow-read "
                     "@out@; cat @out@/file");

    expect_out(run, "");
    expect_err_has(run, "already inside a pegg-run sandbox");
    expect_denial(RUN(world, UNDER("claude"), .shell = "cat @out@/file"), "out of bounds");
}

Test(inside, the_agents_names_in_tmp_go_with_it_unless_they_hold_the_users_work)
{
    struct world *world = agent_world("");

    world_mark(world, "@tmp@", "/tmp/%s", strrchr(world->root, '/') + 1);
    struct run *run = START(world, UNDER("claude"), .env = ARGS(CLAUDE_KEY),
                            .shell = "mkdir @tmp@-own @tmp@-used; touch @tmp@-own/file; echo made; read _");
    run_await(run, "made\n");
    world_write(world, "@tmp@-used/file", "the user's");
    run_send(run, "\n");
    expect_status(run_wait(run), 0);
    cr_expect_not(world_exists(world, "@tmp@-own"));
    expect_clean(RUN(world, .native = true, .shell = "cat @tmp@-used/file; rm -r @tmp@-used"), "the user's");
}
