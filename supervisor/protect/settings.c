#include "protect/settings.h"

#include "resolve/name_match.h"

/* Each may be a folder. */
static const char *const settings[] = {
    /* pegg-run's, and agents'. */
    ".peggignore",
    "tsforge.config.json",
    ".mcp.json",
    ".aider.conf.yml",
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    ".cursor/cli.json",
    ".cursor/environment.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    /* Editors' and shells'. */
    ".envrc",
    ".exrc",
    ".nvim.lua",
    ".nvimrc",
    ".vscode/launch.json",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".vscode/tasks.json",
    ".zed/settings.json",
    ".zed/tasks.json",
    /* mise's, which it loads on `cd`. The rows for `mise/` also serve `.config/mise/`. */
    "mise.toml",
    "mise.*.toml",
    "mise/conf.d",
    "mise/config*.toml",
    ".mise.toml",
    ".mise.*.toml",
    ".mise/conf.d",
    ".mise/config*.toml",
    ".miserc.toml",
    "miserc.toml",
    ".rtx.toml",
    ".rtx.*.toml",
    ".tool-versions",
};

/* A link in the place of one would bring settings from elsewhere. */
static const char *const setting_folders[] = { ".cursor", ".vscode", ".zed", ".config", ".mise", "mise" };

/* A hook manager installs a stub that runs whatever its files in the working tree say. Each may be a folder. */
static const char *const hook_manager_files[] = {
    ".cargo-husky",
    ".git-hooks",
    ".githooks",
    ".husky",
    ".huskyrc*",
    ".lefthook*",
    ".local-overcommit.yml",
    ".overcommit.yml",
    ".pre-commit-config.yaml",
    ".pre-commit-config.yml",
    "captainhook.json",
    "grumphp.yml*",
    "hk.local.pkl",
    "hk.pkl",
    "husky.config.*",
    "lefthook-local.*",
    "lefthook.json",
    "lefthook.jsonc",
    "lefthook.toml",
    "lefthook.yaml",
    "lefthook.yml",
    "prek.toml",
    ".config/lefthook",
    ".config/lefthook-local",
};

/* Published packages carry their authors' editor settings, and nobody opens an installed one as a project. */
static const char *const package_folders[] = {
    "node_modules",
    "site-packages",
};

static const char *const hook_names[] = {
    "applypatch-msg",
    "commit-msg",
    "fsmonitor-watchman",
    "p4-*",
    "post-applypatch",
    "post-checkout",
    "post-commit",
    "post-index-change",
    "post-merge",
    "post-receive",
    "post-rewrite",
    "post-update",
    "pre-applypatch",
    "pre-auto-gc",
    "pre-commit",
    "pre-merge-commit",
    "pre-push",
    "pre-rebase",
    "pre-receive",
    "prepare-commit-msg",
    "proc-receive",
    "push-to-checkout",
    "sendemail-validate",
    "reference-transaction",
    "update",
    /* What husky's hooks load. */
    "h",
    "husky.sh",
};

/* Claude Code keeps whole checkouts there, which are judged as any other is. */
#define CHECKOUTS ".claude/worktrees"

struct protected_match protected_match_setting(const char *path, const char *relative, mode_t type)
{
    bool in_package = false;

    for (const char *name = relative; name; name = path_next_name(name)) {
        const char *end = name_match(name, CHECKOUTS);

        if (end && (*end || S_ISDIR(type)))
            continue;
        end = in_package ? name_match(name, ".peggignore")
                         : NAME_MATCH_ANY(name, settings)
                               ?: NAME_MATCH_ANY(name, hook_manager_files);
        if (!end && !in_package && S_ISLNK(type) && protected_holds_settings(name))
            end = strchr(name, '\0');
        if (end)
            return (struct protected_match){ .kind = PROTECTED_SETTING, .root_length = (size_t)(end - path) };
        in_package = in_package || NAME_MATCH_ANY(name, package_folders);
    }
    return (struct protected_match){ 0 };
}

bool protected_holds_settings(const char *name)
{
    return !strchr(name, '/') && NAME_MATCH_ANY(name, setting_folders);
}

bool protected_is_hook_managers(const char *relative)
{
    for (const char *name = relative; name && !NAME_MATCH_ANY(name, package_folders); name = path_next_name(name))
        if (NAME_MATCH_ANY(name, hook_manager_files))
            return true;
    return false;
}

bool protected_is_hook_name(const char *name)
{
    return NAME_MATCH_ANY(name, hook_names);
}
