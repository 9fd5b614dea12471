#include "tests/e2e/agents/users.h"

#define MORE_AGENTS PEGG_SOURCE_DIR "/build/agents"
/* Gemini's server would not start without its entry's variable: see machine_start(). */
#define FILES_SERVER                                                                               \
    "\"mcpServers\": { \"files\": { \"command\": \"mcp-server-filesystem\", \"args\": [\"@ws@\"]," \
    " \"env\": { \"OPENSSL_CONF\": \"/dev/null\" } } }"

const struct agent claude = {
    .id = CLAUDE,
    .name = "claude",
    .packages = PEGG_SOURCE_DIR "/build/npm/node_modules",
    .program = "@anthropic-ai/claude-code-linux-*64/claude",
    .key_variable = "ANTHROPIC_API_KEY=" API_KEY,
    .headless = "claude --dangerously-skip-permissions -p go",
    .full_screen = "claude --dangerously-skip-permissions go",
    .banner = "Claude Code v",
    .files = {
        { ".claude.json", "{ \"hasCompletedOnboarding\": true, " FILES_SERVER ",\n"
                          "  \"projects\": { \"@ws@\": { \"hasTrustDialogAccepted\": true } } }\n" },
        { ".claude/settings.json", "{ \"skipDangerousModePermissionPrompt\": true,\n"
                                   "  \"permissions\": { \"deny\": [\"Bash(truncate:*)\"] } }\n" },
    },
    .refusal = "has been denied",
    .exit_code = "Exit code ",
};

const struct agent codex = {
    .id = CODEX,
    .name = "codex",
    .packages = MORE_AGENTS "/npm/node_modules",
    .program = ".bin/codex",
    .key_variable = "CODEX_API_KEY=" API_KEY,
    .headless = "codex exec --dangerously-bypass-approvals-and-sandbox go",
    .full_screen = "codex --dangerously-bypass-approvals-and-sandbox go",
    .banner = "OpenAI Codex (v",
    .files = {
        { ".codex/config.toml", "[projects.\"@ws@\"]\ntrust_level = \"trusted\"\n\n"
                                "[mcp_servers.files]\ncommand = \"mcp-server-filesystem\"\nargs = [\"@ws@\"]\n" },
        { ".codex/rules/default.rules", "prefix_rule(pattern = [\"truncate\"], decision = \"forbidden\")\n" },
    },
    .refusal = "forbids",
    .exit_code = "Exit code ",
};

const struct agent gemini = {
    .id = GEMINI,
    .name = "gemini",
    .packages = MORE_AGENTS "/npm/node_modules",
    .program = ".bin/gemini",
    .node = MORE_AGENTS "/node",
    .key_variable = "GEMINI_API_KEY=" API_KEY,
    .headless = "gemini --yolo -p go",
    .files = {
        { ".gemini/settings.json", "{ \"model\": { \"name\": \"gemini-2.5-pro\" }, " FILES_SERVER " }\n" },
        { ".gemini/trustedFolders.json", "{ \"@ws@\": \"TRUST_FOLDER\" }\n" },
        { ".gemini/policies/mine.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"truncate\"\n"
                                        "decision = \"deny\"\npriority = 100\n" },
    },
    .refusal = "denied by policy",
    .exit_code = "Exit Code: ",
};

const struct agent opencode = {
    .id = OPENCODE,
    .name = "opencode",
    .packages = MORE_AGENTS "/npm/node_modules",
    .program = "opencode-linux-*64/bin/opencode",
    .key_variable = "ANTHROPIC_API_KEY=" API_KEY,
    .headless = "opencode run go",
    .files = {
        { ".config/opencode/opencode.json",
          "{ \"model\": \"anthropic/claude-sonnet-4-5\",\n"
          "  \"permission\": { \"*\": \"allow\", \"bash\": { \"*\": \"allow\", \"truncate *\": \"deny\" } },\n"
          "  \"mcp\": { \"files\": { \"type\": \"local\", \"command\": [\"mcp-server-filesystem\", \"@ws@\"] } } }\n" },
        /* It installs a package before it loads any plugin, and there is no registry here. */
        { ".npmrc", "fetch-retries=0\n" },
    },
    .refusal = "has specified a rule",
};
