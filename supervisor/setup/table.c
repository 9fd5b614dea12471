#include "setup/table.h"

#include "hooks/settings.h"

static const struct agent_setup setups[] = {
    {
        .agent = "claude",
        .variable = "CLAUDE_CONFIG_DIR",
        .below_variable = ".",
        .below_home = ".claude",
        .files = { { "settings.json", HOLDS_HOOKS, .takes = JSON_EXTRA_BOM },
                   { ".claude.json", HOLDS_SERVERS, .takes = JSON_EXTRA_BOM, .is_in_home = true, .is_locked = true } },
        .shell = { "env", "CLAUDE_CODE_SHELL_PREFIX" },
        .own_shell = { "env", OWN_PREFIX_VARIABLE },
        .on_failure = "block",
        .switches = { { { "disableAllHooks" }, "true", .in = HOLDS_HOOKS },
                      { { "sandbox", "enabled" },
                        "true",
                        HOLDS_HOOKS,
                        .harm = "turns on Claude Code's own sandbox, in which pegg-run cannot start, so every command "
                                "fails; "
                                "set sandbox.enabled to false, or keep it and run `pegg-run setup claude --remove`" } },
        .servers = { "mcpServers", .projects = "projects", .variables = "env",
                     .elsewhere = "a project's .mcp.json or a plugin" },
    },
    {
        .agent = "codex",
        .variable = "CODEX_HOME",
        .below_variable = ".",
        .below_home = ".codex",
        .files = { { "hooks.json", .roles = HOLDS_HOOKS }, { "config.toml", .roles = HOLDS_SERVERS | HOLDS_TRUST } },
        .switches = { { { "features", "hooks" }, "false", .in = HOLDS_TRUST },
                      { { "features", "codex_hooks" }, "false", .in = HOLDS_TRUST } },
        .servers = { "mcp_servers", .variables = "env", .inherited = "env_vars",
                     .elsewhere = "a project's .codex/config.toml or a plugin" },
    },
    {
        .agent = "gemini",
        .variable = "GEMINI_CLI_HOME",
        .below_variable = ".gemini",
        .below_home = ".gemini",
        .files = { { "settings.json", HOLDS_HOOKS | HOLDS_SERVERS, .takes = JSON_EXTRA_COMMENT } },
        /* A run may create .env, from which Gemini would take BASH_ENV or PEGG_HOME for itself. */
        .flag = { "advanced", "ignoreLocalEnv" },
        .switches = { { { "hooksConfig", "enabled" }, "false", .in = HOLDS_HOOKS },
                      { { "hooksConfig", "disabled" }, NULL, .in = HOLDS_HOOKS } },
        .servers = { "mcpServers", .variables = "env",
                     .elsewhere = "a project's .gemini/settings.json or an extension" },
    },
    {
        .agent = "opencode",
        .variable = "XDG_CONFIG_HOME",
        .below_variable = "opencode",
        .below_home = ".config/opencode",
        .files = { { "opencode.json", HOLDS_HOOKS | HOLDS_SERVERS, .takes = JSON_EXTRA_ALL },
                   { "opencode.jsonc", HOLDS_HOOKS | HOLDS_SERVERS, .takes = JSON_EXTRA_ALL },
                   { "config.json", HOLDS_SERVERS, .takes = JSON_EXTRA_ALL } },
        .shell = { "shell" },
        .servers = { "mcp", .variables = "environment", .elsewhere = "a project's opencode.json" },
    },
};

const struct agent_setup *agent_setup_of(const struct coding_agent *agent)
{
    for (size_t i = 0; i < ARRAY_LEN(setups); i++)
        if (str_eq(agent->name, setups[i].agent))
            return &setups[i];
    abort();
}
