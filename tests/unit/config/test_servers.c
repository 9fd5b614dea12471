/* MCP server entries. */
#include "tests/unit/config/site.h"

#define LOAD(world, ...) site_load(world, CONFIG_FOR_MCP, ARGS(__VA_ARGS__))
#define TRY(world, ...) site_try(world, CONFIG_FOR_MCP, ARGS(__VA_ARGS__))

Test(servers, an_entry_gives_the_command_variables_and_grants)
{
    struct world *world = site_new();

    setenv("KEY", "k", 1);
    site_write(world, USER_FILE,
               "{'mcp_servers': {'a': {'type': 'stdio', 'command': '~/bin/a', 'args': ['', '${KEY}'],"
               " 'env': {'X': '${KEY}'}, 'sandbox': {'read': ['@out@'], 'hosts': []}}, 'b': {'env': {'Y': 'y'}}}}");

    const struct config *config = &LOAD(world, "a", "--env", "Z")->config;
    expect_list(world, &config->command, "@home@/bin/a  k");
    expect_list(world, &config->env, "X=k Z");
    expect_list(world, &config->read_grants, "@out@");
    cr_expect_eq(decide_host(config, "a.example"), DECISION_DENY);

    config = &LOAD(world, "b", "--", "mine")->config;
    expect_list(world, &config->command, "mine");
    expect_list(world, &config->env, "Y=y");
}

Test(servers, the_project_registers_one_only_once_it_is_trusted)
{
    struct world *world = site_new();

    site_write(world, ".mcp.json", "{'mcpServers': {'a': {'command': 'theirs'}}, 'policy': 'not read here'}");

    const struct loaded *loaded = LOAD(world, "a");
    cr_expect(!loaded->config.command.count && !loaded->config.policy.registered_servers.count);
    expect_holds(world, loaded->notices, ".mcp.json is not trusted");

    loaded = LOAD(world, "a", "--", "mine");
    expect_list(world, &loaded->config.policy.registered_servers, "a");
    cr_expect_str_empty(loaded->notices);

    site_write(world, USER_FILE, "{'mcpServers': {'a': {'command': 'users'}}}");
    expect_list(world, &LOAD(world, "a")->config.command, "users");
    site_trust(world, ".mcp.json");
    expect_list(world, &LOAD(world, "a")->config.command, "theirs");
}

Test(servers, a_wrapper_is_unwrapped_and_keeps_its_options)
{
    struct world *world = site_new();

    site_write(world, USER_FILE,
               "{'mcpServers': {'a': {'command': '/usr/bin/pegg-run', 'env': {'X': 'x'},"
               "  'args': ['mcp', '--workspace', '@out@', 'a', '--no-network', '--', 'npx', '-y']},"
               " 'b': {'command': 'real'}}}");
    site_write(world, ".mcp.json", "{'mcpServers': {'b': {'command': 'pegg-run', 'args': ['mcp', '--plan', 'b']}}}");
    site_trust(world, ".mcp.json");

    const struct config *config = &LOAD(world, "a")->config;
    expect_list(world, &config->command, "npx -y");
    expect_list(world, &config->env, "X=x");
    cr_expect(config->policy.no_network && str_eq(config->workspace, world->outside));
    cr_expect_str_eq(LOAD(world, "a", "--workspace", "@ws@")->config.workspace, world->workspace);

    config = &LOAD(world, "b")->config;
    expect_list(world, &config->command, "real");
    cr_expect_eq(config->policy.mode, MODE_PLAN);
}

Test(servers, an_entry_that_cannot_start_says_why)
{
    static const char *const rows[][2] = {
        { "{'type': 'http', 'url': 'https://a.example/mcp'}", "mcpServers.a: a remote server" },
        { "{}", "expected a \"command\"" },
        { "{'command': 'x', 'args': [1]}", "mcpServers.a.args[0]: expected a string" },
        { "{'command': 'x', 'sandbx': {}}", "(did you mean \"sandbox\"?)" },
        { "{'command': 'x', 'env': {'A': '${UNSET}'}}", "env.A: the variable UNSET is not set" },
        { "{'command': 'pegg-run', 'args': ['mcp', 'a']}", "no command after --" },
    };
    struct world *world = site_new();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        site_write(world, USER_FILE, test_keep(xformat("{'mcpServers': {'a': %s}}", rows[i][0])));
        expect_holds(world, TRY(world, "a")->error.text, rows[i][1]);
    }
}

Test(servers, started_at_home_there_is_no_workspace_for_a_relative_grant)
{
    struct world *world = site_new();

    site_write(world, USER_FILE, "{'sandbox': {'read': ['.', '~/notes']}}");
    cr_assert_eq(chdir(world->home), 0);

    const struct loaded *loaded = LOAD(world, "a", "--", "x");
    cr_expect_null(loaded->config.workspace);
    expect_list(world, &loaded->config.read_grants, "@home@/notes");
    expect_holds(world, loaded->notices, "has no workspace");
}
