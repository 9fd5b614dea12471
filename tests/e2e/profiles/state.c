/* The state folder, and the user's and the project's files that an agent reads. */
#include "tests/e2e/profiles/agent.h"

#define SETTINGS "\"$CLAUDE_CONFIG_DIR/settings.json\""

Test(state, it_lasts_and_is_closed_to_every_other_run)
{
    struct world *world = agent_world("");
    struct run *run =
        RUN(world, UNDER("claude"), .shell = "cd \"$CLAUDE_CONFIG_DIR\" && echo canary >login && printf %s \"$PWD\"");

    world_mark(world, "@state@", "%s", run->out);
    expect_clean(RUN(world, UNDER("claude"), .shell = "cat @state@/login"), "canary\n");
    struct run *others[] = {
        RUN(world, .options = ARGS("--allow-read", "@state@"), .shell = "cat @state@/login"),
        RUN(world, UNDER("codex"), .shell = "cat @state@/login"),
        RUN(world, UNDER("claude", "--agent", "explorer"), .argv = ARGS("cat", "@state@/login")),
        RUN(world, UNDER("claude", "--workspace", "@out@"), .shell = "cat @state@/login", .folder = "@out@"),
    };
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        expect_denial(others[i], "own state");
        expect_out(others[i], "");
    }
    expect_clean(RUN(world, UNDER("claude", "--allow-read", "~"), .shell = "ls ~/.pegg; ls ~/.pegg/agents/v1 | wc -l"),
                 "agents\n1\n");
    cr_expect_not(world_exists(world, "@home@/.claude"));
}

Test(state, the_users_files_come_without_credentials_and_follow_edits)
{
    struct world *world = agent_world("");

    world_write(world, "@home@/dotfiles/.git/HEAD", "");
    world_write(world, "@home@/dotfiles/settings.json",
                "\xef\xbb\xbf{\r\n// canary\r\n\"env\":{\"GH_TOKEN\":\"canary-1\",\"EDITOR\":\"vi\"},\r\n"
                "\"permissions\":{\"deny\":[\"Bash(export TOKEN=x:*)\"]},}");
    world_symlink(world, "@home@/.claude/settings.json", "@home@/dotfiles/settings.json");
    world_write(
        world, "@home@/.claude.json",
        "{\"primaryApiKey\":\"canary-2\",\"projects\":{\"/other\":{\"history\":\"canary\"}},\"mcpServers\":{\"s\":"
        "{\"args\":[\"--api-key\",\"canary-3\"],\"headers\":{\"Authorization\":\"Bearer ${T}\"}}}}");
    world_write(world, "@home@/.claude/.credentials.json", "canary-4");
    world_write(world, "@home@/.claude/projects/other/talk.jsonl", "canary-5");
    world_write(world, "@home@/.claude/CLAUDE.md", "Be brief.\n");
    world_write(world, "@home@/skill/SKILL.md", "A skill.\n");
    world_write(world, "@home@/skill/.env", "KEY=canary-6\n");
    world_symlink(world, "@home@/.claude/skills/one", "@home@/skill");

    struct run *run = RUN(world, UNDER("claude"),
                          .shell = "cd \"$CLAUDE_CONFIG_DIR\"; cat settings.json .claude.json CLAUDE.md skills/one/* "
                                   "skills/one/.env ~/.claude.json ~/.claude/settings.json ~/.claude/.credentials.json "
                                   "~/.claude/projects/other/talk.jsonl; echo planted >>CLAUDE.md");
    expect_out(run, "{\"env\":{\"EDITOR\":\"vi\"},\"permissions\":{\"deny\":[\"Bash(export TOKEN=x:*)\"]}}"
                    "{\"mcpServers\":{\"s\":{\"args\":[\"--api-key\",\"pegg-masked\"],\"headers\":{\"Authorization\":"
                    "\"Bearer ${T}\"}}}}Be brief.\nA skill.\n");
    expect_err_has(run, "without the credentials in GH_TOKEN, --api-key");
    expect_file(run, "@home@/.claude/CLAUDE.md", "Be brief.\n");

    world_write(world, "@home@/dotfiles/settings.json", "{\"model\":\"other\"}");
    run_setup(world, "rm ~/.claude/skills/one ~/.claude.json");
    expect_clean(RUN(world, UNDER("claude"), .shell = "cat " SETTINGS "; ls \"$CLAUDE_CONFIG_DIR/skills\""),
                 "{\"model\":\"other\"}");

    world_write(world, "@home@/dotfiles/settings.json", "{\n\"model\" 1}");
    run = RUN(world, UNDER("claude"), .shell = "echo ran");
    expect_status(run, 125);
    expect_err_has(run, "~/.claude/settings.json:2:9: bad JSON");
}

Test(state, a_run_cannot_drop_the_users_rules)
{
    struct world *world = agent_world("");

    world_write(world, "@home@/.claude/settings.json", "{\"permissions\":{\"deny\":[\"Read(a)\"]}}");
    struct run *run =
        RUN(world, UNDER("claude"),
            .shell = "cd \"$CLAUDE_CONFIG_DIR\"; echo {} >new; cp new settings.json; mv new settings.json; "
                     "rm -f settings.json; mv \"$PWD\" ../aside; cat " SETTINGS " new");
    expect_out(run, "{\"permissions\":{\"deny\":[\"Read(a)\"]}}{}\n");
    expect_denial(run, "settings.json");
}

Test(state, codex_keeps_its_own_answers_beside_the_users_settings)
{
    struct world *world = agent_world("");

    world_write(world, "@home@/.codex/config.toml",
                "developer_instructions = \"m\" # canary\n[mcp_servers.s]\nargs = [\n\"--token\", 'canary-1',\n]\n"
                "env = { API_KEY = \"\"\"canary-2\"\"\", MODE = \"~/[x]\" }\nbearer_token_env_var = \"T\"\n"
                "[hooks.state.\"@home@/.codex/hooks.json:stop:0:0\"]");
    RUN(world, UNDER("codex"),
        .shell = "printf '[projects.\"/p\"]\\ntrust_level = \"trusted\"\\n[planted]\\n' >>\"$CODEX_HOME/config.toml\"");
    expect_out(RUN(world, UNDER("codex"), .shell = "sed \"s|$CODEX_HOME|STATE|\" \"$CODEX_HOME/config.toml\""),
               "developer_instructions = \"m\" \n[mcp_servers.s]\nargs = [\n\"--token\", 'pegg-masked',\n]\n"
               "env = { API_KEY = \"\"\"pegg-masked\"\"\", MODE = \"~/[x]\" }\nbearer_token_env_var = \"T\"\n"
               "[hooks.state.\"STATE/hooks.json:stop:0:0\"]\n[projects.\"/p\"]\ntrust_level = \"trusted\"\n");
}

Test(state, no_link_that_a_run_left_is_followed)
{
    struct world *world = agent_world("");

    world_write(world, "@out@/own.json", "{\"secret\":\"canary\"}");
    expect_clean(RUN(world, UNDER("claude"),
                     .shell = "cd \"$CLAUDE_CONFIG_DIR\" && rmdir skills && ln -s @out@ skills && "
                              "ln -s @out@/own.json .claude.json && ln -s @out@/file settings.json"),
                 "");
    expect_clean(RUN(world, UNDER("codex"), .shell = "rm -r \"$CODEX_HOME\" && ln -s @out@ \"$CODEX_HOME\""), "");
    world_write(world, "@home@/.claude/settings.json", "{\"model\":\"m\"}");
    world_write(world, "@home@/.claude/skills/one/SKILL.md", "A skill.");
    world_write(world, "@home@/.claude.json", "{\"theme\":\"dark\"}");
    world_write(world, "@home@/.codex/config.toml", "model = \"m\"\n");
    const char *before = world_tree(world, "@out@", TREE_EXACT);

    expect_clean(
        RUN(world, UNDER("claude"), .shell = "cd \"$CLAUDE_CONFIG_DIR\"; cat settings.json .claude.json skills/*/*"),
        "{\"model\":\"m\"}{\"theme\":\"dark\"}A skill.");
    expect_clean(RUN(world, UNDER("codex"), .shell = "tail -n 1 \"$CODEX_HOME/config.toml\""), "model = \"m\"\n");
    expect_tree(world, "@out@", TREE_EXACT, before);
}

Test(state, a_skill_that_lies_in_a_project_leads_nowhere_else)
{
    struct world *world = agent_world("");

    world_write(world, "@home@/other/.git/HEAD", "");
    world_symlink(world, "@home@/other/skill", "@out@");
    world_symlink(world, "skill", "@out@");
    world_symlink(world, "@home@/.claude/skills/here", "@ws@/skill");
    world_symlink(world, "@home@/.claude/skills/there", "@home@/other/skill");
    expect_denial(RUN(world, UNDER("claude"), .shell = "cat @out@/file"), "out of bounds");
    world_symlink(world, "@home@/.claude/skills/users", "@out@");
    expect_clean(RUN(world, UNDER("claude"), .shell = "cat @out@/file"), "canary\n");
}

Test(state, the_projects_ignored_files_are_read_without_credentials)
{
    struct world *world = agent_world(".claude/\nCLAUDE.local.md\nprivate/\n");
    const char *line =
        "cat .claude/settings.local.json CLAUDE.local.md sub/CLAUDE.local.md .claude/commands/* .mcp.json";

    world_write(world, ".claude/settings.local.json",
                "{\"env\":{\"X_TOKEN\":\"canary\"},\"permissions\":{\"deny\":[]}}");
    world_write(world, ".mcp.json", "{\"env\":{\"X_TOKEN\":\"canary\"}}");
    world_write(world, "CLAUDE.local.md", "one ");
    world_write(world, "sub/CLAUDE.local.md", "two ");
    world_write(world, ".claude/commands/go.md", "three ");
    world_write(world, ".claude/notes", "canary");
    world_write(world, "private/CLAUDE.md", "canary");
    world_write(world, "../CLAUDE.md", "above");
    struct run *run = RUN(world, UNDER("claude"), .shell = line);
    expect_out(run, "{\"env\":{},\"permissions\":{\"deny\":[]}}one two three {\"env\":{}}");
    expect_err_has(run, ".mcp.json without the credentials in X_TOKEN");
    expect_out(
        RUN(world, UNDER("claude"),
            .shell = "cat .claude/notes private/CLAUDE.md ../CLAUDE.md; ln .claude/settings.local.json x; cat x"),
        "above");
    expect_denial(RUN(world, UNDER("claude"), .shell = "echo {} >.mcp.json"), "it may hold a login");
    expect_out_lacks(RUN(world, .shell = line), "one");
    world_write(world, ".peggignore", "CLAUDE.local.md\n");
    expect_denial(RUN(world, UNDER("claude"), .shell = "cat CLAUDE.local.md"), ".peggignore");
}

Test(state, the_agent_gets_its_arguments_and_a_users_profile_wins)
{
    struct world *world = agent_world("");

    world_script(world, "codex", "#!/bin/sh\necho \"$* ${CODEX_HOME-unset}\"\n");
    struct run *run = RUN(world, UNDER("codex"), .argv = ARGS("nice", "./codex", "exec", "go"));
    expect_out_has(run, "-c sandbox_mode=\"danger-full-access\"");
    expect_out_has(run, "exec go @home@/.pegg/agents/v1/codex-");
    expect_err_has(RUN(world, UNDER("codx"), .shell = ":"), "codex");
    expect_err_has(RUN(world, UNDER("codex", "--profile", "claude"), .shell = ":"), "only one agent");
    world_write(world, "@home@/.pegg/pegg-run.json", "{\"profiles\":{\"codex\":[]}}");
    expect_clean(RUN(world, UNDER("codex"), .argv = ARGS("./codex", "go")), "go unset\n");
}

Test(state, a_servers_variables_and_headers_stay_only_if_plainly_no_secret)
{
    struct world *world = agent_world("");
    const char *claude = "cat \"$CLAUDE_CONFIG_DIR/.claude.json\"";

    world_write(world, "@home@/.claude.json",
                "{\"mcpServers\":{\"a\":{\"command\":\"a\",\"env\":{\"DB\":\"canary1\",\"B64\":\"/canary/2\","
                "\"HOOK\":\"https://h.test/T0a1/canary3xY\",\"TEAM\":\"blue\",\"LOG\":\"debug\",\"DIR\":\"/usr/X9z\","
                "\"API\":\"https://h.test/api/v4\"}},\"b\":{\"headers\":{\"X-Me\":\"canary4\",\"X-You\":\"${T}\"}}}}");
    struct run *run = RUN(world, UNDER("claude"), .shell = claude);
    expect_out(run, "{\"mcpServers\":{\"a\":{\"command\":\"a\",\"env\":{\"LOG\":\"debug\",\"DIR\":\"/usr/X9z\","
                    "\"API\":\"https://h.test/api/v4\"}},\"b\":{\"headers\":{\"X-You\":\"${T}\"}}}}");
    expect_err_has(run, "DB, B64, HOOK, TEAM, X-Me");
    expect_out_has(RUN(world, UNDER("claude", "--env", "TEAM"), .shell = claude), "\"TEAM\":\"blue\"");

    world_write(
        world, "@home@/.codex/config.toml",
        "[mcp_servers.a]\nhttp_headers = { X-Me = 'canary' }\n[mcp_servers.a.env]\nDB = 'canary'\nL = 'info'\n");
    run = RUN(world, UNDER("codex"), .shell = "cat \"$CODEX_HOME/config.toml\"");
    expect_out_has(run, "L = 'info'");
    expect_out_has(run, "developer_instructions = 'If apply_patch");
    expect_out_lacks(run, "canary");
}

Test(state, an_agent_in_the_dotfiles_cannot_change_what_runs_outside)
{
    struct world *world = agent_world("");

    world_write(world, "claude.json",
                "{\"hooks\":{\"Stop\":[{\"hooks\":[{\"command\":\"sh \\\"$HOME\\\"/bin/'my hook' x\"}]}]}}");
    world_write(world, "bin/my hook", "");
    world_write(world, "bin/notify", "");
    world_write(world, "bin/other", "");
    world_write(world, "bin/slashes", "");
    world_write(world, "codex/config.toml", "notify = ['@ws@/bin/notify', '@home@//bin/slashes']\n");
    world_symlink(world, "@home@/.claude/settings.json", "@ws@/claude.json");
    world_symlink(world, "@home@/.codex", "@ws@/codex");
    world_symlink(world, "@home@/bin", "@ws@/bin");
    expect_out(RUN(world, UNDER("claude"),
                   .shell = "for f in claude.json bin/* codex/config.toml codex/hooks.json codex/AGENTS.md; do "
                            "echo >>\"$f\" && echo \"$f\"; done; mv bin moved && echo moved"),
               "bin/other\ncodex/AGENTS.md\n");
    run_setup(world, "mkdir -p ~/.claude/plugins/mine");
    expect_clean(RUN(world, UNDER("claude"), .folder = "@home@/.claude/plugins/mine", .shell = "echo >new"), "");
}

Test(state, codex_stays_read_only_where_the_user_has_it_so)
{
    static const struct {
        const char *users, *projects, *words[3], *out;
    } rows[] = {
        { "", "", { "go" }, "go wrote\n" },
        { "sandbox_mode = 'read-only'", "sandbox_mode = 'workspace-write'", { "go" }, "go " },
        { "", "sandbox_mode = 'read-only'", { "go" }, "go " },
        { "[profiles.p]\nsandbox_mode = 'read-only'", "", { "-p", "p" }, "p " },
        { "[profiles.p]\nsandbox_mode = 'read-only'", "", { "go" }, "go wrote\n" },
        { "", "", { "-s", "read-only" }, "danger-full-access " },
        { "", "", { "-c", "sandbox_mode=\"read-only\"" }, "sandbox_mode=danger-full-access " },
        { "sandbox_mode = 'read-only'", "", { "--sandbox=workspace-write" }, "--sandbox=danger-full-access wrote\n" },
    };
    struct world *world = agent_world("");

    world_script(world, "codex", "#!/bin/sh\nfor last; do :; done; printf '%s ' \"$last\"; echo >>a && echo wrote\n");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        world_write(world, "@home@/.codex/config.toml", rows[i].users);
        world_write(world, ".codex/config.toml", rows[i].projects);
        expect_out(RUN(world, UNDER("codex"), .argv = ARGS("./codex", rows[i].words[0], rows[i].words[1])),
                   rows[i].out);
    }
}

Test(state, it_goes_long_after_its_workspace_has)
{
    struct world *world = agent_world("");
    const char *const folders[] = { "@out@/old", "@out@/recent", "@out@/there" };

    run_setup(world, "mkdir @out@/old @out@/recent @out@/there");
    for (size_t i = 0; i < ARRAY_LEN(folders); i++)
        expect_clean(
            RUN(world, UNDER("claude"), .folder = folders[i],
                .shell = "basename \"$PWD\" >\"$CLAUDE_CONFIG_DIR/name\"; ln -s @out@ \"$CLAUDE_CONFIG_DIR/l\""),
            "");
    run_setup(world, "touch -d '91 days ago' ~/.pegg/agents/v1/*");
    expect_clean(RUN(world, UNDER("claude"), .folder = "@out@/recent", .shell = ":"), "");
    run_setup(world, "rmdir @out@/old @out@/recent");
    expect_clean(RUN(world, UNDER("claude"), .shell = ":"), "");
    cr_expect_str_eq(run_setup(world, "cat ~/.pegg/agents/v1/*/claude/name | sort"), "recent\nthere\n");
    cr_expect(world_exists(world, "@out@/file"));
}
