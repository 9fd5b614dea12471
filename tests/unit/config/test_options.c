/* The command line, and the workspace that it leads to. */
#include "tests/unit/config/site.h"

Test(options, fill_the_config)
{
    struct world *world = site_new();
    const struct config *config =
        &site_load(world, CONFIG_FOR_RUN,
                   ARGS("--allow-read=~/data", "--allow-write", "../elsewhere/./new/", "--allow-socket", "@bus",
                        "--env", "A=b=c", "--plan", "--policy-mode=ci", "--agent", "planner", "--timeout", "0.5",
                        "--reason=", "--log-file", "x.jsonl", "--no-network", "ls", "--quiet", "--"))
             ->config;

    expect_list(world, &config->read_grants, "@home@/data");
    expect_list(world, &config->write_grants, "@out@/new @out@/new-journal @out@/new-shm @out@/new-wal");
    expect_list(world, &config->socket_grants, "@bus");
    expect_list(world, &config->env, "A=b=c");
    expect_list(world, &config->command, "ls --quiet --");
    cr_expect(config->policy.mode == MODE_PLAN && config->policy.agent == AGENT_PLANNER && config->policy.no_network);
    cr_expect(config->timeout_seconds == 0.5 && config->log && !config->quiet && config->notify);
    cr_expect_str_eq(config->log_file, world_path(world, "x.jsonl"));
}

Test(options, operands_and_tool_names)
{
    static const struct {
        enum config_use use;
        const char *argv[8], *command, *tool, *server;
    } rows[] = {
        { CONFIG_FOR_RUN, { "--", "-x", "y" }, "-x y", "run", NULL },
        { CONFIG_FOR_RUN, { "bash" }, "bash", "run", NULL },
        { CONFIG_FOR_RUN, { "-c", "ls", "--quiet" }, "", "bash", NULL },
        { CONFIG_FOR_RUN, { "--tool", "run", "-c", "" }, "", "run", NULL },
        { CONFIG_FOR_CHECK, { "shell", "--json", "ls", "--tool=x" }, "shell ls", "x", NULL },
        { CONFIG_FOR_CHECK, { "read_file", "--", "-rf" }, "read_file -rf", "run", NULL },
        { CONFIG_FOR_MCP, { "--log", "files", "--quiet", "--", "npx", "-y" }, "npx -y", "run", "files" },
        { CONFIG_FOR_MCP, { "files" }, "", "run", "files" },
    };
    struct world *world = site_new();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const struct config *config = &site_load(world, rows[i].use, rows[i].argv)->config;

        expect_list(world, &config->command, rows[i].command);
        cr_expect_str_eq(config->policy.tool, rows[i].tool);
        cr_expect_str_eq(config->server ? config->policy.mcp_server : "", rows[i].server ? rows[i].server : "");
    }
}

Test(options, mistakes_are_explained)
{
    static const struct {
        enum config_use use;
        const char *argv[5], *message;
    } rows[] = {
        { CONFIG_FOR_RUN, { "--alow-read=x", "ls" }, "unknown option --alow-read (did you mean --allow-read?)" },
        { CONFIG_FOR_RUN, { "-x", "ls" }, "unknown option -x (see --help)" },
        { CONFIG_FOR_RUN, { "--json", "ls" }, "--json is not an option of a run" },
        { CONFIG_FOR_RUN, { "--plan=no", "ls" }, "--plan takes no value" },
        { CONFIG_FOR_RUN, { "--allow-read", "--", "ls" }, "--allow-read needs a value" },
        { CONFIG_FOR_RUN, { "--policy-mode", "acceptedit", "ls" }, "(did you mean \"acceptEdits\"?)" },
        { CONFIG_FOR_RUN, { "--agent", "none", "ls" }, "expected explorer or planner" },
        { CONFIG_FOR_RUN, { "--timeout", "nan", "ls" }, "--timeout: expected a number of seconds" },
        { CONFIG_FOR_RUN, { "--env", "=x", "ls" }, "--env: expected NAME or NAME=VALUE" },
        { CONFIG_FOR_RUN, { "--allow-host", "https://a.example", "ls" }, "--allow-host: " },
        { CONFIG_FOR_RUN,
          { "--profile", "ci", "ls" },
          "there are no \"profiles\" in ~/.pegg/pegg-run.json or ~/.pegg/pegg.json" },
        { CONFIG_FOR_RUN, { "-c", "ls", "-l" }, "unknown option -l" },
        { CONFIG_FOR_RUN, { "-c", "echo", "hi" }, "-c takes the whole line" },
        { CONFIG_FOR_RUN, { "--" }, "no command" },
        { CONFIG_FOR_MCP, { "files", "npx" }, "expected one server name" },
        { CONFIG_FOR_MCP, { "--", "npx" }, "expected one server name" },
    };
    struct world *world = site_new();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_holds(world, site_try(world, rows[i].use, rows[i].argv)->error.text, rows[i].message);
}

Test(options, help_needs_no_valid_config_and_fits_80_columns)
{
    struct world *world = site_new();
    AUTO_BUF struct buf help = { 0 };

    site_write(world, USER_FILE, "{");
    cr_expect(site_load(world, CONFIG_FOR_RUN, ARGS("--help", "--nonsense"))->config.help);
    config_describe_options(CONFIG_FOR_RUN, &help);
    for (char *rest = help.data, *line; (line = strsep(&rest, "\n"));)
        cr_expect_leq(strlen(line), 80, "%s", line);
}

Test(options, allow_delete_names_one_path_and_what_is_in_it)
{
    static const struct {
        const char *name;
        enum decision decision;
    } rows[] = {
        { "a*{b,c}", DECISION_ALLOW }, { "a*{b,c}/x/y", DECISION_ALLOW }, { "ab", DECISION_DENY },
        { "link", DECISION_ALLOW },    { "kept/x", DECISION_DENY },
    };
    struct world *world = site_new();

    world_symlink(world, "link", "kept");
    world_folder(world, "a*{b,c}");
    const struct config *config =
        &site_load(world, CONFIG_FOR_RUN, ARGS("--allow-delete", "a*{b,c}", "--allow-delete", "link", "ls"))->config;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(decide_file(world, config, FILE_REMOVE, rows[i].name), rows[i].decision, "%s", rows[i].name);
}

Test(options, a_grant_follows_no_link_that_a_run_could_have_made)
{
    static const char *const options[] = { "--allow-read", "--allow-write", "--allow-socket", "--log-file",
                                           "--history" };
    struct world *world = site_new();

    world_symlink(world, "data", "@home@");
    world_symlink(world, "@out@/link", "../elsewhere/real");
    world_symlink(world, "@out@/loop", "loop");
    for (size_t i = 0; i < ARRAY_LEN(options); i++)
        expect_holds(world, site_try(world, CONFIG_FOR_RUN, ARGS(options[i], "data/x", "ls"))->error.text,
                     "if you mean @home@/x, name that");
    expect_list(
        world,
        &site_load(world, CONFIG_FOR_RUN, ARGS("--allow-read", "@out@/link/x", "--allow-read", "@out@/loop", "ls"))
             ->config.read_grants,
        "@out@/real/x @out@/loop");
}

Test(workspace, is_the_nearest_marked_folder)
{
    static const struct {
        const char *cwd, *workspace; /* NULL: refused. */
    } rows[] = {
        { "@ws@/a/b", "@ws@" },
        { "@ws@/inner/c", "@ws@/inner" },
        { "@home@/plain", "@home@/plain" },
        { "@home@", NULL },
        { "/", NULL },
        { "/tmp", NULL },
    };
    struct world *world = site_new();

    world_write(world, ".git", "gitdir: elsewhere");
    world_folder(world, "inner/.pegg");
    world_folder(world, "@home@/.git");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        if (rows[i].workspace)
            world_folder(world, rows[i].cwd);
        cr_assert_eq(chdir(world_expand(world, rows[i].cwd)), 0);

        const struct loaded *loaded = site_try(world, CONFIG_FOR_RUN, ARGS("ls"));
        if (rows[i].workspace)
            cr_expect_str_eq(loaded->config.workspace, world_expand(world, rows[i].workspace));
        else
            expect_holds(world, loaded->error.text, "--workspace DIR");
    }
    setenv("PEGG_WORKSPACE", world->outside, 1);
    cr_expect_str_eq(site_load(world, CONFIG_FOR_RUN, ARGS("ls"))->config.workspace, world->outside);
    cr_expect_str_eq(site_load(world, CONFIG_FOR_RUN, ARGS("--workspace", "@ws@", "ls"))->config.workspace,
                     world->workspace);
}
