/* The model's shell commands, in each agent's way. */
#include "tests/e2e/hooks/agent.h"
#include "tests/support/listener.h"

#define FOR_EACH_AGENT(agent) for (enum played agent = 0; (agent) < PLAYED_COUNT; (agent)++)

Test(shell, a_command_is_sandboxed_keeps_its_status_and_is_told_the_grant)
{
    struct world *world = agent_world();

    FOR_EACH_AGENT(agent)
    {
        const struct run *run = agent_shell(world, agent, "echo 'it'\\''s' $(cat a.txt); cat .env; exit 7", NULL);

        expect_status(run, 7);
        expect_out(run, "it's hello\n");
        expect_denial(run, "read .env: ignored by .gitignore:1");
        expect_err_has(run, "pegg-run grants add --allow-read .env");
    }
    expect_status(RUN(world, .options = ARGS("grants", "add", "--allow-read", ".env")), 0);
    FOR_EACH_AGENT(agent)
    expect_clean(agent_shell(world, agent, "cat .env", NULL), "KEY=" SECRET "\n");
}

Test(shell, the_workspace_is_where_the_agent_started)
{
    struct world *world = agent_world();

    world_folder(world, "@out@/.git");
    FOR_EACH_AGENT(agent)
    {
        const struct run *run = agent_shell(world, agent, "cat @ws@/a.txt file; echo >made", "@out@");

        expect_out(run, "hello\n");
        expect_denial(run, "out of bounds");
        expect_file(run, "@out@/made", NULL);
        expect_clean(agent_shell(world, agent, "cat b.txt", "@ws@/sub"), "b\n");
    }
    cr_assert_eq(chdir(world->outside), 0);
    expect_denial(agent_shell(world, CLAUDE, "cat file", "@out@"), "out of bounds");
}

Test(shell, typing_pegg_run_or_a_wrapped_line_loosens_nothing)
{
    struct world *world = agent_world();
    const char *line = "export PEGG_WORKSPACE=@out@ CLAUDE_PROJECT_DIR=@out@; cat a.txt;"
                       "@pegg-run@ --allow-read @out@ -- cat @out@/file; @parts@/pegg-claude-shell 'cat @out@/file';"
                       "@pegg-run@ grants add --allow-read @out@; cat @out@/file";

    FOR_EACH_AGENT(agent)
    expect_out(agent_shell(world, agent, line, NULL), "hello\n");
}

Test(shell, the_users_rules_and_the_journal_see_the_models_command)
{
    struct world *world = agent_world();

    world_write(world, "@home@/.pegg/pegg-run.json",
                "{\"policy\":{\"rules\":{\"deny\":[{\"commandPrefix\":\"echo no\"}]}}}");
    FOR_EACH_AGENT(agent)
    {
        const struct run *run = agent_shell(world, agent, "echo no >made", NULL);

        expect_denial(run, "echo no >made: ");
        expect_file(run, "made", NULL);
        expect_file(agent_shell(world, agent, "rm a.txt", NULL), "a.txt", NULL);
        expect_out_has(RUN(world, .options = ARGS("changes")), "  rm a.txt");
        expect_file(RUN(world, .options = ARGS("undo")), "a.txt", "hello\n");
    }
}

Test(shell, calls_share_a_session)
{
    struct world *world = agent_world();

    FOR_EACH_AGENT(agent)
    {
        expect_clean(agent_shell(world, agent, "sleep 100 & echo $! >$TMPDIR/pid", NULL), "");
        expect_clean(agent_shell(world, agent, "kill $(cat $TMPDIR/pid) && echo ended", NULL), "ended\n");
    }
}

Test(shell, with_a_bad_config_nothing_runs)
{
    struct world *world = agent_world();

    world_write(world, "@home@/.pegg/pegg-run.json", "{");
    FOR_EACH_AGENT(agent)
    {
        const struct run *run = agent_shell(world, agent, "echo >made", NULL);

        expect_status(run, 125);
        expect_file(run, "made", NULL);
    }
    expect_status(HOOK(world, CLAUDE, "Read", "{\"file_path\":\"a.txt\"}"), 2);
}

Test(shell, settings_that_are_linked_into_the_project_cannot_be_changed)
{
    struct world *world = agent_world();

    world_write(world, "dots/claude.json", "{}");
    world_symlink(world, "@home@/.claude/settings.json", "@ws@/dots/claude.json");
    const struct run *run = agent_shell(world, CLAUDE, "echo >dots/other; echo >dots/claude.json; mv dots d", NULL);

    expect_file(run, "dots/other", "\n");
    expect_file(run, "dots/claude.json", "{}");
    expect_status(HOOK(world, CLAUDE, "Write", "{\"file_path\":\"dots/claude.json\"}"), 2);
}

Test(claude, functions_and_cd_work_and_the_cwd_file_follows_no_link)
{
    struct world *world = agent_world();

    world_symlink(world, "@root@/claude-1f3a-cwd", "@out@/file");
    const struct run *run = agent_shell(world, CLAUDE, "greet you; cd sub", NULL);

    expect_clean(run, "hi you\n");
    expect_file(run, "@root@/claude-1f3a-cwd", world_expand(world, "@ws@/sub\n"));
    expect_file(run, "@out@/file", "outside\n");
    expect_file(agent_shell(world, CLAUDE, "cd sub; false", NULL), "@root@/claude-1f3a-cwd", world->workspace);
    expect_out_has(RUN(world, .options = ARGS("changes")), "No run has changed");
    run = agent_shell(world, CLAUDE, "echo >@home@/.claude/shell-snapshots/new.sh", NULL);
    expect_file(run, "@home@/.claude/shell-snapshots/new.sh", NULL);
}

static struct run *prefix(const struct world *world, const char *variable, const char *line)
{
    return RUN(world, .native = true, .input = "in\n", .env = ARGS(variable),
               .argv = ARGS("@parts@/pegg-claude-shell", line));
}

Test(claude, only_the_users_hooks_run_outside)
{
    struct world *world = agent_world();

    expect_clean(prefix(world, "CLAUDE_PROJECT_DIR=@ws@", "cat - @out@/file"), "in\noutside\n");
    expect_denial(prefix(world, "CLAUDE_PROJECT_DIR", "cat @out@/file"), "out of bounds");
    expect_denial(prefix(world, "CLAUDE_PROJECT_DIR=@ws@", claude_wrapped(world, "cat @out@/file")), "out of bounds");
    const struct run *run = prefix(world, "CLAUDE_PROJECT_DIR", "eval 'echo ran' && pwd -P >| @out@/file");

    expect_out(run, "ran\n");
    expect_file(run, "@out@/file", "outside\n");
}

Test(claude, the_users_own_prefix_runs_inside)
{
    struct world *world = agent_world();

    world_script(world, "@home@/prefix", "#!/bin/sh\necho own $PEGG_SANDBOX; exec bash -c \"$1\"\n");
    expect_clean(prefix(world, "PEGG_OWN_SHELL_PREFIX=@home@/prefix", claude_wrapped(world, "greet you")),
                 "own 1\nhi you\n");
}

Test(tickets, one_runs_once_and_none_can_be_made_up)
{
    struct world *world = agent_world();
    const char *line = rewritten_line(agent_shell_hook(world, CODEX, "echo ran", NULL));

    expect_clean(RUN(world, .native = true, .shell = line), "ran\n");
    const char *const lines[] = { line, "@pegg-run@ hook codex 0123456789abcdef 'echo ran'",
                                  "@pegg-run@ hook codex ../../../../../../work" };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        const struct run *run = RUN(world, .native = true, .shell = lines[i]);

        expect_status(run, 125);
        expect_out(run, "");
    }
}

Test(gemini, its_rules_see_the_line_which_cannot_leave_the_subshell)
{
    struct world *world = agent_world();
    const struct run *run = agent_shell(world, GEMINI, "true ); echo >@out@/made; ( true", NULL);

    expect_status(run, 2);
    expect_file(run, "@out@/made", NULL);
    cr_expect(str_ends(rewritten_line(agent_shell_hook(world, GEMINI, "git push", NULL)), "; exit\ngit push"));
    expect_clean(agent_shell(world, GEMINI, "case a in a) (cat <<E\n)\nE\n);; esac", NULL), ")\n");
}

Test(codex, a_command_gets_no_more_than_its_sandbox_mode_gives)
{
    struct world *world = agent_world();
    const char *connects = "echo >/dev/tcp/127.0.0.1/@port@";
    struct pollfd listener = listen_loopback(world, SOCK_STREAM, "@port@");

    expect_clean(agent_shell(world, CODEX, connects, NULL), "");
    cr_expect(listener_take(&listener));
    codex_set_sandbox(world, "{\"type\":\"workspace-write\",\"network_access\":false}");
    expect_denial(agent_shell(world, CODEX, connects, NULL), "grants add --allow-host");
    cr_expect_not(listener_take(&listener));
    expect_file(agent_shell(world, CODEX, "echo >one", NULL), "one", "\n");
    codex_set_sandbox(world, "{\"type\":\"read-only\"}");
    expect_file(agent_shell(world, CODEX, "echo >two", NULL), "two", NULL);
    run_setup(world, "rm @home@/.codex/rollout.jsonl");
    const struct run *run = agent_shell(world, CODEX, "cat a.txt; echo >two", NULL);

    expect_out(run, "hello\n");
    expect_file(run, "two", NULL);
}

/* The port of a listener that an earlier call has left running. */
static void leave_server(struct world *world, enum played agent)
{
    close(listen_loopback(world, SOCK_STREAM, "@port@").fd);
    world_copy(world, "@fixtures@/probe", "probe");
    expect_clean(agent_shell(world, agent,
                             "mkfifo up; printf 'listen 127.0.0.1:@port@\\npause\\n' | ./probe >up & read _ <up", NULL),
                 "");
}

Test(codex, a_command_with_no_network_cannot_use_the_server_of_one_that_had_it)
{
    struct world *world = agent_world();
    const char *connects = "./probe 'connect 127.0.0.1:@port@'";

    leave_server(world, CODEX);
    expect_clean(agent_shell(world, CODEX, connects, NULL), "ok\n");
    codex_set_sandbox(world, "{\"type\":\"workspace-write\",\"network_access\":false}");
    expect_out(agent_shell(world, CODEX, connects, NULL), "EACCES\n");
}

Test(claude, a_new_conversation_reaches_the_servers_of_the_last)
{
    struct world *world = agent_world();

    run_setup(world,
              "mkdir -p @home@/.claude/projects/$(printf %s @ws@ | tr -c a-zA-Z0-9 -)/" SESSION_ID "/tool-results");
    world_write(world, "@home@/.pegg/pegg.json", "{\"sandbox\": {\"hosts\": []}}");
    leave_server(world, CLAUDE);
    expect_clean(
        RUN(world, .native = true, .input = "", .env = ARGS("CLAUDE_CODE_SESSION_ID=next"),
            .argv = ARGS("@parts@/pegg-claude-shell", claude_wrapped(world, "./probe 'connect 127.0.0.1:@port@'"))),
        "ok\n");
}
