/* The agents' own file tools. */
#include "tests/e2e/hooks/agent.h"

static const char *input_for(const char *parameter, const char *path)
{
    return test_keep(xformat("{\"%s\":\"%s\"}", parameter, path));
}

static void expect_blocked(const struct run *run, const char *reason)
{
    expect_status(run, 2);
    expect_err_has(run, reason);
}

Test(tools, reads_get_the_verdicts_of_commands)
{
    static const struct {
        enum played agent;
        const char *tool, *parameter;
    } tools[] = {
        { CLAUDE, "Read", "file_path" },      { CLAUDE, "Grep", "path" },       { CODEX, "view_image", "path" },
        { GEMINI, "read_file", "file_path" }, { OPENCODE, "read", "filePath" },
    };
    struct world *world = agent_world();

    world_symlink(world, "link", ".env");
    for (size_t i = 0; i < ARRAY_LEN(tools); i++) {
#define READ(path) HOOK(world, tools[i].agent, tools[i].tool, input_for(tools[i].parameter, path))
        expect_clean(READ("@ws@/a.txt"), "");
        expect_blocked(READ("sub/../link"), "pegg-run grants add --allow-read .env");
        expect_blocked(READ("@out@/file"), "out of bounds");
    }
    expect_out(RUN(world, .options = ARGS("sessions")), "There are no sessions.\n");
    run_setup(world, "git remote add origin https://me:password@127.0.0.1/x");
    expect_blocked(HOOK(world, CLAUDE, "Read", input_for("file_path", ".git/config")), "--allow-read .git/config");
}

Test(tools, writes_get_the_verdicts_of_commands)
{
    static const char *const closed[] = { ".env",
                                          "@out@/new",
                                          "@out@/folder/new",
                                          ".git/config",
                                          ".git/hooks/pre-push",
                                          ".claude/settings.json",
                                          "~/.pegg/x",
                                          "~/.claude/settings.json" };
    struct world *world = agent_world();

    for (size_t i = 0; i < ARRAY_LEN(closed); i++)
        expect_blocked(HOOK(world, CLAUDE, "Write", input_for("file_path", closed[i])), "permission denied");
    expect_blocked(HOOK(world, CODEX, "apply_patch",
                        "{\"command\":\"*** Begin Patch\\n*** Update File: a.txt\\n*** Move to: @out@/a\\n\"}"),
                   "out of bounds");
    expect_blocked(HOOK(world, OPENCODE, "apply_patch", "{\"patchText\":\"*** Delete File: .env \\r\\n\"}"), ".env");
    expect_blocked(HOOK(world, GEMINI, "replace", "{\"file_path\":\"b.txt\",\"old_string\":\"b\"}"), "whole path");
    expect_clean(HOOK(world, CLAUDE, "Write", input_for("file_path", "a.txt")), "");
    expect_out_lacks(RUN(world, .options = ARGS("changes")), "a.txt");
}

Test(tools, edits_are_undone)
{
    struct world *world = agent_world();
    const char *before = world_tree(world, "@ws@", TREE_CONTENT);

    agent_edit(world, CLAUDE, "Edit", "{\"file_path\":\"@ws@/a.txt\"}", "echo bye >t && mv t a.txt");
    expect_out_has(RUN(world, .options = ARGS("changes")), "Edit a.txt");
    agent_edit(world, GEMINI, "write_file", "{\"file_path\":\"n/m/o.txt\"}", "mkdir -p n/m && echo >n/m/o.txt");
    expect_clean(agent_shell(world, CODEX, "echo more >>a.txt", NULL), "");
    agent_edit(world, CODEX, "apply_patch",
               "{\"command\":\"*** Begin Patch\\n*** Update File: a.txt\\n*** Move to: c.txt\\n@@\\n"
               "*** Delete File: sub/b.txt\\n*** End Patch\"}",
               "cp a.txt c.txt && rm a.txt sub/b.txt");
    expect_file(RUN(world, .options = ARGS("undo")), "a.txt", "bye\nmore\n");
    expect_status(RUN(world, .options = ARGS("undo", "--since", "10m")), 0);
    expect_tree(world, "@ws@", TREE_CONTENT, before);
}

Test(tools, what_a_tool_writes_is_a_runs_and_unhides_nothing)
{
    struct world *world = agent_world();

    world_write(world, "users.local", "secret\n");
    agent_edit(world, CLAUDE, "Write", input_for("file_path", "new.local"), "echo one >new.local");
    agent_edit(world, CLAUDE, "Edit", input_for("file_path", "new.local"), "echo two >t; mv t new.local");
    expect_out(agent_shell(world, CLAUDE, "cat new.local users.local", NULL), "two\n");
}

Test(tools, an_ignored_file_that_git_tracks_stays_in_view_and_the_users)
{
    struct world *world = agent_world();

    run_setup(world, "echo one >t.local && git add -f t.local");
    agent_edit(world, CLAUDE, "Edit", input_for("file_path", "t.local"), "echo two >t; mv t t.local");
    agent_edit(world, CLAUDE, "Edit", input_for("file_path", "t.local"), "echo three >t.local");
    expect_clean(agent_shell(world, CLAUDE, "cat t.local", NULL), "three\n");
    expect_file(RUN(world, .argv = ARGS("rm", "t.local")), "t.local", "three\n");
    world_write(world, "t.local", "the user's secret\n");
    expect_denial(agent_shell(world, CLAUDE, "cat t.local", NULL), "ignored by");
}

Test(tools, a_script_written_to_tmp_runs_in_the_next_call)
{
    struct world *world = agent_world();

    world_mark(world, "@tmp@", "/tmp/hooks-test-%d", getpid());
    agent_edit(world, CLAUDE, "Write", input_for("file_path", "@tmp@/bin/x.sh"),
               "mkdir -p @tmp@/bin && echo 'echo ran >@tmp@.out' >@tmp@/bin/x.sh");
    expect_clean(agent_shell(world, CLAUDE, "sh @tmp@/bin/x.sh", NULL), "");
    agent_edit(world, CLAUDE, "Edit", input_for("file_path", "@tmp@/bin/x.sh"), "sed -i s/ran/runs/ @tmp@/bin/x.sh");
    agent_edit(world, CLAUDE, "Edit", input_for("file_path", "@tmp@.out"), "sed -i s/ran/runs/ @tmp@.out");
    expect_clean(HOOK(world, CLAUDE, "Read", input_for("file_path", "@tmp@.out")), "");
    expect_status(HOOK(world, GEMINI, "read_file", input_for("file_path", "@tmp@.out")), 2);
    run_setup(world, "@pegg-run@ sessions stop $(@pegg-run@ sessions | cut -d' ' -f1)");
    cr_expect_not(world_exists(world, "@tmp@") || world_exists(world, "@tmp@.out"));
}

Test(tools, a_search_that_would_read_a_hidden_file_is_refused)
{
    struct world *world = agent_world();

    expect_clean(HOOK(world, OPENCODE, "grep", "{}"), "");
    expect_clean(HOOK(world, OPENCODE, "grep", "{\"include\":\"*.{txt,c}\"}"), "");
    expect_blocked(HOOK(world, OPENCODE, "grep", "{\"include\":\"*\"}"), "/.env, which is hidden");
    expect_blocked(HOOK(world, CLAUDE, "Grep", "{\"glob\":\"*.c .{env,x}\"}"), "/.env, which is hidden");
    expect_blocked(HOOK(world, GEMINI, "grep_search", "{\"no_ignore\":true}"), "/.env, which is hidden");
    expect_blocked(HOOK(world, GEMINI, "read_many_files", "{\"include\":[\"a.txt\",\"**/.e*\"]}"), "/.env, which");
    world_write(world, ".peggignore", "b.txt\n");
    expect_blocked(HOOK(world, CLAUDE, "Grep", "{}"), "sub/b.txt, which is hidden");
    expect_clean(HOOK(world, OPENCODE, "grep", "{}"), "{\"include\":\"!/{sub/b.txt}\"}\n");
    run_setup(world, "rm -r .peggignore .git");
    expect_blocked(HOOK(world, CLAUDE, "Grep", "{}"), "/.env, which is hidden");
    expect_clean(HOOK(world, CLAUDE, "Grep", "{\"path\":\"sub\"}"), "");
}

Test(tools, the_agents_own_files_stay_open)
{
    static const struct {
        enum played agent;
        int status;
        const char *tool, *parameter, *path;
    } rows[] = {
        { CLAUDE, 0, "Write", "file_path", "~/.claude/plans/p.md" },
        { CLAUDE, 0, "Write", "file_path", "~/.claude/projects/-w/memory/MEMORY.md" },
        { CLAUDE, 0, "Read", "file_path", "~/.claude/projects/-w/" SESSION_ID "/tool-results/1.txt" },
        { CLAUDE, 0, "Read", "file_path", "~/.claude/skills/linked/file" },
        { CLAUDE, 2, "Read", "file_path", "~/.claude/projects/-w/" SESSION_ID ".jsonl" },
        { CLAUDE, 2, "Read", "file_path", "~/.claude/plans/../.credentials.json" },
        { CLAUDE, 2, "Write", "file_path", "~/.claude/skills/new/SKILL.md" },
        { GEMINI, 0, "write_file", "file_path", "@home@/.gemini/tmp/w/" SESSION_ID "/plans/p.md" },
        { OPENCODE, 0, "write", "filePath", ".opencode/plans/p.md" },
        { OPENCODE, 2, "write", "filePath", ".opencode/plans/linked.md" },
        { OPENCODE, 2, "write", "filePath", ".opencode/plugins/p.js" },
    };
    struct world *world = agent_world();

    world_symlink(world, "@home@/.claude/skills/linked", "@out@");
    world_symlink(world, ".opencode/plans/linked.md", "@out@/file");
    world_folder(world, "@home@/.gemini");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const struct run *run = HOOK(world, rows[i].agent, rows[i].tool, input_for(rows[i].parameter, rows[i].path));

        expect_that(run, run->status == rows[i].status, "status %d for %s", rows[i].status, rows[i].path);
    }
}

Test(payloads, a_bad_one_blocks_and_another_agents_passes)
{
    static const struct {
        const char *payload, *reason;
    } rows[] = {
        { "", "not JSON" },
        { "[]", "hook_event_name" },
        { "{\"hook_event_name\":\"PreToolUse\",\"tool_name\":\"Read\"}", "\"cwd\"" },
        { "{\"hook_event_name\":\"PreToolUse\",\"cwd\":\"/\",\"tool_name\":\"Read\",\"tool_input\":{}}", "file_path" },
        { "{\"hook_event_name\":\"PreToolUse\",\"cwd\":\"/\",\"tool_name\":\"Read\","
          "\"tool_input\":{\"file_path\":\"a\\u0000\"}}",
          "file_path" },
        { "{\"hook_event_name\":\"preToolUse\",\"cursor_version\":\"2.4\",\"tool_name\":\"Read\"}", NULL },
        { "{\"timestamp\":1704614600000,\"cwd\":\"/\",\"toolName\":\"view\",\"toolArgs\":\"{}\"}", NULL },
    };
    struct world *world = agent_world();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const struct run *run = RUN(world, .options = ARGS("hook", "claude"), .input = rows[i].payload);

        if (rows[i].reason)
            expect_blocked(run, rows[i].reason);
        else
            expect_clean(run, "");
    }
}

Test(payloads, inside_a_run_the_hooks_stand_aside)
{
    struct world *world = agent_world();
    const struct run *run = RUN(world, .input = "{}",
                                .shell = "@pegg-run@ hook codex && @parts@/pegg-opencode-shell -c 'cat a.txt' &&"
                                         "@parts@/pegg-claude-shell \"eval 'cd sub' && pwd -P >| $PWD/claude-1-cwd\"");

    expect_clean(run, "hello\n");
    expect_file(run, "claude-1-cwd", world_expand(world, "@ws@/sub\n"));
}
