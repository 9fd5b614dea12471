/* Which hosts an agent's key is lent to. `check` says, so nothing is connected to. e2e-agents sees the key arrive. */
#include "tests/e2e/profiles/agent.h"

/* The hosts for which git is given a placeholder, which are those that a key is lent to. */
#define LENT_HOSTS "env | sed -n 's|^GIT_CONFIG_KEY.*https://\\(.*\\).helper|\\1|p' | sort -u"

Test(keys, the_key_is_nowhere_in_the_run)
{
    struct world *world = agent_world(".claude/\n");

    world_write(world, "@home@/.claude/settings.json", "{\"env\":{\"PLAIN\":\"canary-key-0123456789\"}}");
    world_write(world, ".claude/settings.local.json", "{\"note\":\"it is canary-key-0123456789\"}");
    struct run *run = RUN(world, UNDER("claude"), .env = ARGS(CLAUDE_KEY, "COPY=canary-key-0123456789"),
                          .shell = "env; cat /proc/$$/environ /proc/$PPID/environ .claude/settings.local.json | tr "
                                   "'\\0' ' '; grep -r . \"$CLAUDE_CONFIG_DIR\" \"$TMPDIR\"");
    expect_out_has(run, "ANTHROPIC_API_KEY=pegg-masked");
    expect_out_has(run, "\"note\":\"it is ");
    expect_out_lacks(run, "canary");
}

Test(keys, only_the_user_says_where_it_goes)
{
    struct world *world = agent_world("");

    world_write(world, ".claude/settings.json", "{\"env\":{\"ANTHROPIC_BASE_URL\":\"https://project.test\"}}");
    expect_clean(RUN(world, UNDER("claude"), .shell = LENT_HOSTS), "");
    expect_clean(RUN(world, UNDER("claude"), .env = ARGS(CLAUDE_KEY), .shell = LENT_HOSTS), "api.anthropic.com:443\n");
    expect_clean(RUN(world, UNDER("claude"), .env = ARGS(CLAUDE_KEY, "ANTHROPIC_BASE_URL=https://u@gate.test:8443/v1"),
                     .shell = LENT_HOSTS),
                 "gate.test:8443\n");
    world_write(world, "@home@/.claude/settings.json", "{\"env\":{\"ANTHROPIC_BASE_URL\":\"https://user.test\"}}");
    expect_clean(RUN(world, UNDER("claude"), .env = ARGS(CLAUDE_KEY), .shell = LENT_HOSTS), "user.test:443\n");

    world_write(world, "@home@/.codex/config.toml",
                "[model_providers.\"my.gate\"]\nbase_url = \"https://codex.test/v1\"\nenv_key = 'OPENAI_API_KEY'\n");
    expect_clean(RUN(world, UNDER("codex"), .env = ARGS("OPENAI_API_KEY=canary-key"), .shell = LENT_HOSTS),
                 "codex.test:443\n");
    world_write(world, "@home@/.config/opencode/opencode.jsonc",
                "{\"provider\":{\"g\":{\"options\":{\"baseURL\":\"https://open.test\",\"apiKey\":\"{env:G_KEY}\"}}}}");
    expect_clean(RUN(world, UNDER("opencode"), .env = ARGS(CLAUDE_KEY, "G_KEY=canary-key"), .shell = LENT_HOSTS),
                 "api.anthropic.com:443\nopen.test:443\n");
}

Test(keys, a_plain_http_gateway_is_refused_with_the_fix)
{
    struct world *world = agent_world("");
    const char *const *env = ARGS(CLAUDE_KEY, "ANTHROPIC_BASE_URL=http://127.0.0.1:4000");
    struct run *run = RUN(world, UNDER("claude"), .env = env, .shell = "echo ran");

    expect_status(run, 125);
    expect_out(run, "");
    expect_err_has(run, "--env ANTHROPIC_API_KEY");
    expect_clean(
        RUN(world, UNDER("claude", "--env", "ANTHROPIC_API_KEY"), .env = env, .shell = "echo $ANTHROPIC_API_KEY"),
        "canary-key-0123456789\n");
}

Test(keys, the_provider_joins_a_host_list_and_makes_none)
{
    struct world *world = agent_world("");
    const struct {
        const char *option, *key, *host, *verdict;
    } rows[] = {
        { "--log", CLAUDE_KEY, "other.test:443", "allow" },
        { "--allow-host=listed.test", CLAUDE_KEY, "other.test:443", "deny" },
        { "--allow-host=listed.test", CLAUDE_KEY, "api.anthropic.com:443", "allow" },
        { "--allow-host=listed.test", CLAUDE_KEY, "claude.ai:443", "deny" },
        { "--allow-host=listed.test", NULL, "claude.ai:443", "allow" },
        { "--agent=explorer", CLAUDE_KEY, "api.anthropic.com:443", "allow:" },
        { "--agent=explorer", CLAUDE_KEY, "other.test:443", "deny" },
        { "--no-network", CLAUDE_KEY, "api.anthropic.com:443", "deny" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_out_has(RUN(world,
                           .options = ARGS("check", "--profile", "claude", rows[i].option, "network", rows[i].host),
                           .env = ARGS(rows[i].key)),
                       rows[i].verdict);
}

Test(keys, codex_is_logged_in_by_a_key_unless_it_has_a_login)
{
    struct world *world = agent_world("");
    const char *const *env = ARGS("OPENAI_API_KEY=canary-key");

    expect_out_has(RUN(world, UNDER("codex"), .env = env, .shell = "cat \"$CODEX_HOME/auth.json\""), "pegg-masked");
    expect_clean(RUN(world, UNDER("codex"), .shell = "set -C; echo login >\"$CODEX_HOME/auth.json\""), "");
    expect_clean(RUN(world, UNDER("codex"), .env = env, .shell = "cat \"$CODEX_HOME/auth.json\""), "login\n");
}
