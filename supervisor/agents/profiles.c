#include "agents/profiles.h"

#include <stddef.h>

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define ROWS(type, ...) ((const struct type[]){ __VA_ARGS__, { 0 } })

// clang-format off

/* For a hook: if a tool's result has EACCES, tells the model why. `reply` is the hook's JSON, with %s for the line. */
#define REASON_SCRIPT(reply)                                             \
    "lines=$TMPDIR/" AGENT_LINES_FILE "\n"                               \
    "grep -q EACCES && test -s \"$lines\" || exit 0\n"                   \
    "line=$(tail -n 1 \"$lines\" | sed 's/[\\\\\"]/\\\\&/g')\n"          \
    ": >\"$lines\"\n"                                                    \
    "printf '" reply "' \"$line\"\n"

#define REASON_HOOK(event, matcher, folder)                                                                  \
    "\"hooks\":{\"" event "\":[{\"matcher\":\"" matcher "\",\"hooks\":[{\"type\":\"command\",\"command\":\"" \
    "sh \\\"" folder "/pegg-run-reason.sh\\\"\"}]}]}"

#define OPENCODE_REASON_PLUGIN                                                             \
    "import fs from 'node:fs';\n"                                                          \
    "const reasons = new Map(), file = process.env.TMPDIR + '/" AGENT_LINES_FILE "';\n"    \
    "const newest = () => fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\\n').pop() : '';\n" \
    "export const PeggRunReasons = async () => ({\n"                                       \
    "  'experimental.chat.messages.transform': async (_, { messages }) => {\n"             \
    "    for (const { callID, state } of messages.flatMap(message => message.parts)) {\n"  \
    "      if (!/EACCES|PermissionDenied/.test(state?.error) || /pegg-run: /.test(state.error)) continue;\n" \
    "      if (!reasons.has(callID)) reasons.set(callID, newest());\n"                     \
    "      state.error += '\\n' + reasons.get(callID);\n"                                  \
    "    }\n"                                                                              \
    "  },\n"                                                                               \
    "});\n"

static const char *const claude_keys[] = {
    "mcpServers", "hasCompletedOnboarding", "theme", "editorMode",
    "projects|@|mcpServers", "projects|@|disabledMcpServers", "projects|@|hasTrustDialogAccepted", NULL,
};

const struct agent_profile claude_profile = {
    .user_variable = "CLAUDE_CONFIG_DIR",
    .user_folder = "~/.claude",
    .folder = "claude",
    .variables = LIST("CLAUDE_CONFIG_DIR={state}/claude", "CLAUDE_CODE_TMPDIR={temp}",
                      "CLAUDE_CODE_PLUGIN_SEED_DIR={user}/plugins", "DISABLE_AUTOUPDATER=1",
                      "DISABLE_INSTALLATION_CHECKS=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1"),
    .arguments = LIST("--settings", "{\"sandbox\":{\"enabled\":false},\"disableDeepLinkRegistration\":\"disable\","
                      REASON_HOOK("PostToolBatch", "", "$CLAUDE_CONFIG_DIR") "}"),
    .imports = ROWS(import,
        /* It is read again whenever it changes. */
        { "settings.json", IMPORT_COPY, .is_fixed = true, .keys = LIST("model", "theme") },
        { "~/.claude.json", IMPORT_KEYS, "claude/.claude.json", .keys = claude_keys },
        { ".claude.json", IMPORT_KEYS, .keys = claude_keys },
        { "*.md", .way = IMPORT_LINK },
        { "keybindings.json", .way = IMPORT_LINK },
        { "agents", .way = IMPORT_ENTRIES },
        { "commands", .way = IMPORT_ENTRIES },
        { "output-styles", .way = IMPORT_ENTRIES },
        { "rules", .way = IMPORT_ENTRIES },
        { "skills", .way = IMPORT_ENTRIES },
        { "hooks", .way = IMPORT_LINK },
        { "statusline*", .way = IMPORT_READ },
        { "plugins/*.json", .way = IMPORT_READ },
        { "plugins/cache", .way = IMPORT_READ },
        { "plugins/marketplaces", .way = IMPORT_READ }),
    .own_files = ROWS(own_file,
        { "claude/pegg-run-reason.sh",
          REASON_SCRIPT("{\"hookSpecificOutput\":"
                        "{\"hookEventName\":\"PostToolBatch\",\"additionalContext\":\"%s\"}}") }),
    .settings = LIST("settings.json"),
    .providers = ROWS(model_provider,
        { LIST("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"), "https://api.anthropic.com",
          "ANTHROPIC_BASE_URL", .url_setting = "env|ANTHROPIC_BASE_URL" }),
    .login_hosts = LIST("claude.ai:443", "claude.com:443", "platform.claude.com:443", "api.anthropic.com:443"),
    .key_notice = { "claude/.claude.json", "customApiKeyResponses|approved", "[\"{key-end}\"]" },
    .probes = LIST("/.claude/ide", "/.cache/dconf", "/.cache/dconf/user", "/.zshrc"),
    .project_settings = LIST(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    .project_instructions = LIST("claude.md", "claude.local.md", "agents.md", ".claude/agents", ".claude/commands",
                                 ".claude/hooks", ".claude/output-styles", ".claude/rules", ".claude/skills"),
};

const struct agent_profile codex_profile = {
    .user_variable = "CODEX_HOME",
    .user_folder = "~/.codex",
    .folder = "codex",
    .variables = LIST("CODEX_HOME={state}/codex"),
    .arguments = LIST("-c", "sandbox_mode=\"danger-full-access\"", "-c", "features.daemon_auto_start=false",
                      "-c", "cli_auth_credentials_store=\"file\"", "-c", "check_for_update_on_startup=false",
                      /* /etc/profile would reset PATH, and ~/.profile, which adds the user's tools, is closed. */
                      "-c", "allow_login_shell=false"),
    .imports = ROWS(import,
        { "config.toml", IMPORT_COPY, .keys = LIST("projects.", "notice", "hooks.state."),
          /* No hook runs after a patch that has failed. */
          .default_name = "developer_instructions",
          .default_text = "If apply_patch cannot read or write a file, `tail -n 1 $TMPDIR/" AGENT_LINES_FILE "` "
                          "shows why the sandbox refused." },
        { "hooks.json", .way = IMPORT_COPY },
        { "*.md", .way = IMPORT_LINK },
        { "rules", IMPORT_LINK, .is_fixed = true },
        { "agents", .way = IMPORT_ENTRIES },
        { "prompts", .way = IMPORT_ENTRIES },
        { "skills", .way = IMPORT_ENTRIES },
        { "hooks", .way = IMPORT_LINK },
        { "~/.agents/skills", .way = IMPORT_READ }),
    .settings = LIST("config.toml"),
    .providers = ROWS(model_provider,
        { LIST("OPENAI_API_KEY", "CODEX_API_KEY"), "https://api.openai.com", "OPENAI_BASE_URL", "openai_base_url",
          .url_is_option = true }),
    .provider_table = { "model_providers", "base_url", "env_key" },
    .login_hosts = LIST("auth.openai.com:443", "chatgpt.com:443"),
    .key_notice = { "codex/auth.json", NULL, "{\"auth_mode\":\"apikey\",\"OPENAI_API_KEY\":\"{key}\"}" },
    .own_sandbox = &(const struct own_sandbox){
        "sandbox_mode", LIST("profiles|@|sandbox_mode", "sandbox_mode", "default_permissions"), "profile",
        LIST("--sandbox", "-s"), LIST("--profile", "-p"), LIST("--config", "-c"),
        LIST("--dangerously-bypass-approvals-and-sandbox", "--yolo"),
        "read-only", "workspace-write", "danger-full-access" },
    .probes = LIST("/.zshrc"),
    .project_settings = LIST(".codex/config.toml", ".codex/hooks.json"),
    .project_instructions = LIST("agents.md", "agents.override.md", ".agents/skills", ".codex/hooks", ".codex/rules",
                                 ".codex/skills"),
};

const struct agent_profile gemini_profile = {
    .user_variable = "GEMINI_CLI_HOME",
    .user_suffix = ".gemini",
    .user_folder = "~/.gemini",
    .folder = ".gemini",
    .variables = LIST("GEMINI_CLI_HOME={state}", "GEMINI_SANDBOX=false", "GEMINI_FORCE_FILE_STORAGE=true"),
    .imports = ROWS(import,
        { "settings.json", IMPORT_COPY, .keys = LIST("security|auth|selectedType", "ui|theme", "model|name") },
        { "trustedFolders.json", IMPORT_KEYS, .keys = LIST("*") },
        { "mcp-server-enablement.json", .way = IMPORT_COPY },
        { "*.md", .way = IMPORT_LINK },
        { "policies", IMPORT_LINK, .is_fixed = true },
        { "agents", .way = IMPORT_ENTRIES },
        { "commands", .way = IMPORT_ENTRIES },
        { "extensions", .way = IMPORT_ENTRIES },
        { "skills", .way = IMPORT_ENTRIES },
        { "hooks", .way = IMPORT_LINK },
        { "~/.agents/skills", IMPORT_ENTRIES, .to = ".agents/skills" }),
    .own_files = ROWS(own_file,
        { "pegg-run-reason.sh", REASON_SCRIPT("{\"decision\":\"deny\",\"reason\":\"%s\"}") },
        { ".gemini/extensions/pegg-run/gemini-extension.json", "{\"name\":\"pegg-run\",\"version\":\"1.0.0\"}" },
        { ".gemini/extensions/pegg-run/hooks/hooks.json",
          "{" REASON_HOOK("AfterTool", "read_file|write_file|replace|list_directory", "$GEMINI_CLI_HOME") "}" }),
    .providers = ROWS(model_provider,
        { LIST("GEMINI_API_KEY"), "https://generativelanguage.googleapis.com",
          .url_variable = "GOOGLE_GEMINI_BASE_URL" },
        { LIST("GOOGLE_API_KEY"), "https://aiplatform.googleapis.com", .url_variable = "GOOGLE_VERTEX_BASE_URL" }),
    .login_hosts = LIST("oauth2.googleapis.com:443", "www.googleapis.com:443", "cloudcode-pa.googleapis.com:443"),
    .probes = LIST("/.gemini/.env"),
    .loads_dotenv = true,
    .project_settings = LIST(".gemini/settings.json"),
    .project_instructions = LIST("gemini.md", "agents.md", ".geminiignore", ".agents/skills", ".gemini/*.md",
                                 ".gemini/agents", ".gemini/commands", ".gemini/hooks", ".gemini/policies",
                                 ".gemini/skills"),
};

const struct agent_profile opencode_profile = {
    .user_variable = "XDG_CONFIG_HOME",
    .user_suffix = "opencode",
    .user_folder = "~/.config/opencode",
    .folder = "config/opencode",
    .variables = LIST("XDG_CONFIG_HOME={state}/config", "XDG_DATA_HOME={state}/data", "XDG_STATE_HOME={state}/state",
                      "OPENCODE_DISABLE_AUTOUPDATE=1"),
    .imports = ROWS(import,
        { "opencode.jsonc", .way = IMPORT_COPY },
        { "opencode.json", .way = IMPORT_COPY },
        { "config.json", .way = IMPORT_COPY },
        { "tui.json", .way = IMPORT_COPY },
        { "*.md", .way = IMPORT_LINK },
        { "agent*", .way = IMPORT_LINK },
        { "command*", .way = IMPORT_LINK },
        { "mode*", .way = IMPORT_LINK },
        { "plugin", .way = IMPORT_ENTRIES },
        { "plugins", .way = IMPORT_ENTRIES },
        { "prompts", .way = IMPORT_LINK },
        { "skill*", .way = IMPORT_LINK },
        { "themes", .way = IMPORT_LINK },
        { "tool*", .way = IMPORT_LINK },
        { "node_modules", .way = IMPORT_READ },
        { "~/.agents/skills", .way = IMPORT_READ },
        { "~/.claude/CLAUDE.md", .way = IMPORT_READ },
        { "~/.claude/skills", .way = IMPORT_READ },
        { "..", IMPORT_POINTERS, .to = "config" },
        { "~/.local/share", IMPORT_POINTERS, .to = "data" }),
    .own_files = ROWS(own_file,
        { "config/opencode/plugins/pegg-run-reasons.js", OPENCODE_REASON_PLUGIN },
        /* Else it waits for npm before it loads any plugin. The user's own find their packages where they lie. */
        { "config/opencode/node_modules/.keep", "" },
        { "config/opencode/package-lock.json",
          "{\"packages\":{\"\":{\"dependencies\":{\"@opencode-ai/plugin\":\"*\"}}}}" }),
    .settings = LIST("opencode.jsonc", "opencode.json", "config.json"),
    .providers = ROWS(model_provider,
        { LIST("OPENCODE_API_KEY"), "https://opencode.ai", .id = "opencode" },
        { LIST("ANTHROPIC_API_KEY"), "https://api.anthropic.com", "ANTHROPIC_BASE_URL", .id = "anthropic" },
        { LIST("OPENAI_API_KEY"), "https://api.openai.com", "OPENAI_BASE_URL", .id = "openai" },
        { LIST("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"), "https://generativelanguage.googleapis.com",
          .id = "google" },
        { LIST("OPENROUTER_API_KEY"), "https://openrouter.ai", .id = "openrouter" },
        { LIST("DEEPSEEK_API_KEY"), "https://api.deepseek.com", .id = "deepseek" },
        { LIST("GROQ_API_KEY"), "https://api.groq.com", .id = "groq" },
        { LIST("MISTRAL_API_KEY"), "https://api.mistral.ai", .id = "mistral" },
        { LIST("XAI_API_KEY"), "https://api.x.ai", .id = "xai" }),
    .provider_table = { "provider", "options|baseURL", "options|apiKey" },
    .login_hosts = LIST("models.opencode.ai:443"),
    .probes = LIST("/.claude/ide", "/.opencode/.gitignore", "/.zshrc"),
    .project_settings = LIST("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
    .project_instructions = LIST("agents.md", "claude.md", ".agents/skills", ".claude/skills", ".opencode/agent*",
                                 ".opencode/command*", ".opencode/mode*", ".opencode/plugin*", ".opencode/skill*",
                                 ".opencode/tool*"),
};

// clang-format on
