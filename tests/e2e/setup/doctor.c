/* What `doctor` says about agents, and the pegg-run that their settings name. */
#include "tests/support/run.h"

static const char *const agents[] = { "claude", "codex", "gemini", "opencode" };

#define DOCTOR(world) RUN(world, .options = ARGS("doctor"))

Test(doctor, names_only_the_agents_that_are_set_up)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.gemini/settings.json", "{ not JSON");
    const struct run *run = DOCTOR(world);
    expect_status(run, 0);
    expect_out_lacks(run, "gemini");
    world_write(world, "@home@/.gemini/settings.json", "{}");
    for (size_t i = 0; i < ARRAY_LEN(agents); i++)
        expect_clean(RUN(world, .options = ARGS("setup", agents[i])), NULL);
    run = DOCTOR(world);
    expect_status(run, 0);
    expect_that(run, count_occurrences(run->out, "set up: its hook allowed one read and refused another") == 4,
                "four agents");
}

Test(doctor, finds_what_has_broken_since)
{
    static const struct {
        const char *agent, *damage, *says;
        bool setup_cures;
    } rows[] = {
        { "claude", "echo {} >.claude/settings.json", "set env.CLAUDE_CODE_SHELL_PREFIX", true },
        { "claude", "echo '{\"mcpServers\": {\"new\": {\"command\": \"x\"}}}' >.claude.json",
          "wrap the MCP server \"new\"", true },
        { "claude", "sed -i '1s/$/\"disableAllHooks\": true,/' .claude/settings.json", "\"disableAllHooks\" in",
          false },
        { "claude", "echo // note >>.claude/settings.json", "cannot read ~/.claude/settings.json, which has a comment",
          false },
        { "claude", "sed -i '1s/$/\"sandbox\": {\"enabled\": true},/' .claude/settings.json",
          "set sandbox.enabled to false", false },
        { "codex", ": >.codex/config.toml", "trust the hook", true },
        { "codex", "echo 'enabled = false' >>.codex/config.toml", "hook is disabled", false },
        { "codex", "printf '[features]\\nhooks = false' >>.codex/config.toml", "turns pegg-run's hook off", false },
        { "gemini", "echo , >>.gemini/settings.json", "bad JSON", false },
        { "gemini", "echo , >.pegg/pegg-run.json", "the hook refuses every call", false },
        { "opencode", "rm .config/opencode/plugins/pegg-run.js", "pegg-run.js: write this file", true },
        { "opencode", "echo '{\"shell\": \"zsh\"}' >.config/opencode/opencode.jsonc", "opencode.jsonc: set shell",
          true },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        expect_clean(RUN(world, .options = ARGS("setup", rows[i].agent)), NULL);
        run_setup(world, test_keep(xformat("cd; %s", rows[i].damage)));
        const struct run *run = DOCTOR(world);

        expect_status(run, 1);
        expect_out_has(run, rows[i].says);
        if (rows[i].setup_cures) {
            expect_clean(RUN(world, .options = ARGS("setup", rows[i].agent)), NULL);
            expect_status(DOCTOR(world), 0);
        }
    }
}

static void install_in(const struct world *world, const char *folder)
{
    run_setup(world, test_keep(xformat("to='%s'; mkdir -p \"$to/bin\" \"$to/lib\"; cp @pegg-run@ \"$to/bin\"; "
                                       "cp -a \"$(dirname @pegg-run@)/../lib/pegg-run\" \"$to/lib\"",
                                       folder)));
}

Test(doctor, setup_follows_a_program_that_has_moved)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.claude/settings.json", "{\"env\": {\"CLAUDE_CODE_SHELL_PREFIX\": \"/my/logger\"}}");
    world_write(world, "@home@/.codex/config.toml", "[mcp_servers.a]\ncommand = 'a'\n");
    world_write(world, "@home@/.config/opencode/opencode.json", "{\"shell\": \"/my/shell\"}");
    world_folder(world, "@home@/.pegg");
    const char *before = world_tree(world, "@home@", TREE_CONTENT);

    install_in(world, "@out@/old place");
    for (size_t i = 0; i < ARRAY_LEN(agents); i++)
        expect_clean(RUN(world, .native = true, .argv = ARGS("@out@/old place/bin/pegg-run", "setup", agents[i])),
                     NULL);
    expect_out_has(DOCTOR(world), "set up with another pegg-run");
    run_setup(world, "rm -r '@out@/old place'");
    expect_out_has(DOCTOR(world), "which is gone: run `pegg-run setup codex`");
    for (size_t i = 0; i < ARRAY_LEN(agents); i++)
        expect_clean(RUN(world, .options = ARGS("setup", agents[i])), NULL);
    expect_status(DOCTOR(world), 0);
    cr_expect_str_eq(run_setup(world, "cd; grep -rl 'old place' . ; grep -rl /my/ .c* | sort"),
                     ".claude/settings.json\n.config/opencode/plugins/pegg-run.js\n");
    for (size_t i = 0; i < ARRAY_LEN(agents); i++)
        expect_clean(RUN(world, .options = ARGS("setup", agents[i], "--remove")), NULL);
    run_setup(world, "rm -rf ~/.pegg/state"); /* The hooks that doctor ran made it. */
    expect_tree(world, "@home@", TREE_CONTENT, before);
}

Test(doctor, nobody_else_can_replace_the_program)
{
    static const char *const attempts[] = {
        "echo x >>tools/bin/pegg-run",
        "mv new tools/bin/pegg-run",
        "mv tools/bin moved",
        "mv tools moved",
        "mv new tools/lib/pegg-run/pegg-claude-shell",
        "ln tools/bin/pegg-run twin",
        "chmod 777 tools/bin/pegg-run",
    };
    struct world *world = world_new(VARIANT_PLAIN);

    install_in(world, "@ws@/tools");
    const char *before = world_tree(world, "tools", TREE_CONTENT);
    for (size_t i = 0; i < ARRAY_LEN(attempts); i++) {
        const char *line = test_keep(xformat("echo x >new && echo ran && %s", attempts[i]));

        expect_out(RUN(world, .native = true,
                       .argv = ARGS("@ws@/tools/bin/pegg-run", "--allow-delete", ".", "--", "sh", "-c", line)),
                   "ran\n");
        expect_tree(world, "tools", TREE_CONTENT, before);
    }
    run_setup(world, "chmod 777 tools");
    expect_err_has(RUN(world, .native = true, .argv = ARGS("@ws@/tools/bin/pegg-run", "setup", "claude")),
                   "anyone may write @ws@/tools");
    cr_expect_not(world_exists(world, "@home@/.claude"));
}
