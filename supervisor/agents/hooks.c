#include "agents/hooks.h"

#include <stddef.h>

static const struct own_base home = { NULL, "~" };
static const struct own_base workspace = { NULL, "." };
static const struct own_base program = { NULL, OWN_PROGRAM };
static const struct own_base temp = { "TMPDIR", "/tmp" };
static const struct own_base user_config = { "XDG_CONFIG_HOME", "~/.config" };
static const struct own_base user_data = { "XDG_DATA_HOME", "~/.local/share" };
static const struct own_base claude_home = { "CLAUDE_CONFIG_DIR", "~/.claude" };
static const struct own_base claude_temp = { "CLAUDE_CODE_TMPDIR", "/tmp" };
static const struct own_base codex_home = { "CODEX_HOME", "~/.codex" };
static const struct own_base gemini_home = { "GEMINI_CLI_HOME", "~" };

const struct agent_hooks claude_hooks = {
    .format = HOOK_FORMAT_CLAUDE,
    .before_event = "PreToolUse",
    .after_event = "PostToolUse",
    .shell_link = "pegg-claude-shell",
    .folder_variable = "CLAUDE_PROJECT_DIR",
    .tools =
        (const struct agent_tool[]){
            { "Read", TOOL_READ, .subject = "file_path" },
            { "NotebookRead", TOOL_READ, .subject = "notebook_path" },
            { "Glob", TOOL_READ, "path", .may_lack_subject = true },
            { "Grep", TOOL_SEARCH, "path", .may_lack_subject = true, .globs = "glob" },
            { "Write", TOOL_WRITE, .subject = "file_path" },
            { "Edit", TOOL_WRITE, .subject = "file_path" },
            { "MultiEdit", TOOL_WRITE, .subject = "file_path" },
            { "NotebookEdit", TOOL_WRITE, .subject = "notebook_path" },
            { "EnterWorktree", .kind = TOOL_MOVES },
            { 0 },
        },
    .own_paths =
        (const struct own_path[]){
            { &claude_home, "settings.json", OWN_SETTINGS },
            { &home, ".claude.json", OWN_SETTINGS },
            { &claude_home, ".claude.json", OWN_SETTINGS },
            { &claude_home, "hooks", OWN_SETTINGS },
            { &claude_home, "plugins", OWN_SETTINGS },
            { &program, "", OWN_READ }, /* Its shell functions grep, find and rg run it. */
            { &claude_home, "shell-snapshots", OWN_READ },
            { &claude_home, "skills", OWN_READ },
            { &claude_home, "plugins/cache", OWN_READ },
            { &claude_home, "plugins/marketplaces", OWN_READ_BY_TOOLS },
            { &claude_home, "CLAUDE.md", OWN_READ_BY_TOOLS },
            { &claude_home, "rules", OWN_READ_BY_TOOLS },
            { &claude_home, "agents", OWN_READ_BY_TOOLS },
            { &claude_home, "commands", OWN_READ_BY_TOOLS },
            { &claude_home, "image-cache/{session}", OWN_READ_BY_TOOLS },
            { &claude_home, "plans", OWN_WRITE_BY_TOOLS },
            { &claude_home, "agent-memory", OWN_WRITE_BY_TOOLS },
            { &claude_home, "projects/{project}/memory", OWN_WRITE_BY_TOOLS },
            { &claude_home, "projects/{project}/{session}/tool-results", OWN_READ },
            { &claude_temp, "claude-{uid}/{project}/{session}/tasks", OWN_READ },
            { &claude_temp, "claude-{uid}/{project}/{session}/scratchpad", OWN_WRITE },
            { &claude_temp, "claude-{uid}/bundled-skills", OWN_READ },
            { 0 },
        },
    .limits =
        (const char *const[]){
            "A project's settings can enable Claude Code's own sandbox, in which pegg-run cannot start. No command "
            "runs there.",
            NULL,
        },
};

const struct agent_hooks codex_hooks = {
    .format = HOOK_FORMAT_CODEX,
    .before_event = "PreToolUse",
    .after_event = "PostToolUse",
    .own_file = "rules/pegg-run.rules",
    .has_many_folders = true,
    .tools =
        (const struct agent_tool[]){
            { "Bash", TOOL_SHELL, .subject = "command" },
            { "view_image", TOOL_READ, .subject = "path" },
            { "apply_patch", TOOL_PATCH, .subject = "command" },
            { 0 },
        },
    .own_paths =
        (const struct own_path[]){
            { &codex_home, "hooks.json", OWN_SETTINGS },
            { &codex_home, "config.toml", OWN_SETTINGS },
            { &codex_home, "rules", OWN_SETTINGS },
            { &codex_home, ".env", OWN_SETTINGS },
            { &codex_home, "hooks", OWN_SETTINGS },
            { &codex_home, "plugins", OWN_SETTINGS },
            { &program, "", OWN_READ },
            { &program, "../../codex-package.json", OWN_READ },
            { &program, "../../codex-path", OWN_READ }, /* Its rg. */
            { &codex_home, "skills", OWN_READ },
            { &codex_home, "plugins/cache", OWN_READ },
            { &codex_home, "memories", OWN_WRITE_BY_TOOLS },
            { &home, ".agents/skills", OWN_READ },
            { 0 },
        },
    .limits =
        (const char *const[]){
            "Codex skips a hook that it does not trust, in silence. Commands then run in Codex's own sandbox, as "
            "before.",
            "Commands get no more than Codex's sandbox mode gives, and Codex cannot ask you for more: where it has "
            "no network, name hosts with `pegg-run grants add --allow-host HOST`.",
            "With `--ephemeral` or the approval policy \"untrusted\", commands can only read.",
            "A command that a rule in your .rules files forbids or asks about is refused. Allow rules, and an "
            "administrator's rules, do not see the command.",
            "Functions from your shell's start-up files are missing.",
            NULL,
        },
};

const struct agent_hooks gemini_hooks = {
    .format = HOOK_FORMAT_GEMINI,
    .before_event = "BeforeTool",
    .after_event = "AfterTool",
    .own_file = "policies/pegg-run.toml",
    .has_many_folders = true,
    .tools =
        (const struct agent_tool[]){
            { "run_shell_command", TOOL_SHELL, .subject = "command" },
            { "read_file", TOOL_READ, .subject = "file_path" },
            { "list_directory", TOOL_READ, "dir_path", .may_lack_subject = true },
            { "glob", TOOL_READ, "dir_path", .may_lack_subject = true },
            { "grep_search", TOOL_SEARCH, "dir_path", .may_lack_subject = true, .globs = "include_pattern",
              .no_ignore = "no_ignore" },
            { "read_many_files", TOOL_SEARCH, "dir_path", .may_lack_subject = true, .globs = "include" },
            { "write_file", TOOL_WRITE, .subject = "file_path" },
            { "replace", TOOL_WRITE, "file_path", .old_text = "old_string" },
            { 0 },
        },
    .own_paths =
        (const struct own_path[]){
            { &gemini_home, ".gemini/settings.json", OWN_SETTINGS },
            { &gemini_home, ".gemini/policies", OWN_SETTINGS },
            { &gemini_home, ".gemini/.env", OWN_SETTINGS },
            { &gemini_home, ".gemini/extensions", OWN_SETTINGS },
            { &gemini_home, ".gemini/hooks", OWN_SETTINGS },
            { &gemini_home, ".gemini/trustedFolders.json", OWN_SETTINGS },
            { &gemini_home, ".gemini/skills", OWN_READ },
            { &gemini_home, ".gemini/extensions/*/skills", OWN_READ_BY_TOOLS },
            { &gemini_home, ".gemini/GEMINI.md", OWN_WRITE_BY_TOOLS },
            { &gemini_home, ".gemini/tmp/*/memory", OWN_WRITE_BY_TOOLS },
            { &gemini_home, ".gemini/tmp/*/{session}/plans", OWN_WRITE_BY_TOOLS },
            { &gemini_home, ".gemini/tmp/*/tool-outputs", OWN_READ_BY_TOOLS },
            { &gemini_home, ".gemini/tmp/*/images", OWN_READ_BY_TOOLS },
            { &home, ".agents/skills", OWN_READ },
            { 0 },
        },
    .limits =
        (const char *const[]){
            "Gemini CLI runs no hooks in a folder that you have not trusted, so nothing is sandboxed there.",
            "It no longer loads a project's .env, which a command could write. Keep its key in ~/.gemini/.env.",
            NULL,
        },
};

const struct agent_hooks opencode_hooks = {
    .format = HOOK_FORMAT_OPENCODE,
    .shell_link = "pegg-opencode-shell",
    .own_file = "plugins/pegg-run.js",
    .folder_variable = "PEGG_AGENT_FOLDER",
    .has_many_folders = true,
    .tools =
        (const struct agent_tool[]){
            { "read", TOOL_READ, .subject = "filePath" },
            { "lsp", TOOL_READ, .subject = "filePath" },
            { "list", TOOL_READ, "path", .may_lack_subject = true },
            { "glob", TOOL_READ, "path", .may_lack_subject = true },
            { "grep", TOOL_SEARCH, "path", .may_lack_subject = true, .globs = "include", .takes_exclusion = true },
            { "write", TOOL_WRITE, .subject = "filePath" },
            { "edit", TOOL_WRITE, .subject = "filePath" },
            { "multiedit", TOOL_WRITE, .subject = "filePath" },
            { "apply_patch", TOOL_PATCH, .subject = "patchText" },
            { 0 },
        },
    .own_paths =
        (const struct own_path[]){
            { &user_config, "opencode/opencode.json", OWN_SETTINGS },
            { &user_config, "opencode/opencode.jsonc", OWN_SETTINGS },
            { &user_config, "opencode/plugins", OWN_SETTINGS },
            { &user_config, "opencode/config.json", OWN_SETTINGS },
            { &user_config, "opencode/node_modules", OWN_SETTINGS },
            { &user_config, "opencode/package.json", OWN_SETTINGS },
            { &user_config, "opencode/plugin", OWN_SETTINGS },
            { &user_config, "opencode/tool", OWN_SETTINGS },
            { &user_config, "opencode/tools", OWN_SETTINGS },
            { &user_data, "opencode/tool-output", OWN_READ },
            { &user_data, "opencode/plans", OWN_WRITE_BY_TOOLS },
            { &workspace, ".opencode/plans/*.md", OWN_WRITE_BY_TOOLS },
            { &user_config, "opencode/skills", OWN_READ },
            { &home, ".claude/skills", OWN_READ },
            { &home, ".agents/skills", OWN_READ },
            { &temp, "opencode", OWN_WRITE },
            { 0 },
        },
    .limits =
        (const char *const[]){
            "opencode starts formatters and language servers itself, outside the sandbox, and some of those run "
            "code from the project. Set \"formatter\" and \"lsp\" to false to stop that.",
            NULL,
        },
};
