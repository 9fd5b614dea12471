#include "workspace/protected_names.h"

#include <fts.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "workspace/git_folder.h"
#include "workspace/name_match.h"
#include "workspace/places.h"

#define MAX_ADOPTED_NAMES 100000

const struct protected_setting protected_settings[] = {
    { NULL, ".peggignore" },
    { NULL, "tsforge.config.json" },
    { NULL, ".mcp.json" },
    { NULL, ".envrc" },
    { NULL, ".claude" },
    { NULL, ".codex" },
    { NULL, ".gemini" },
    { NULL, ".opencode" },
    { NULL, "opencode.json" },
    { NULL, "opencode.jsonc" },
    { NULL, ".aider.conf.yml" },
    { NULL, ".exrc" },
    { NULL, ".nvim.lua" },
    { NULL, ".nvimrc" },
    { ".cursor", "cli.json" },
    { ".cursor", "environment.json" },
    { ".cursor", "hooks.json" },
    { ".cursor", "mcp.json" },
    { ".vscode", "launch.json" },
    { ".vscode", "mcp.json" },
    { ".vscode", "settings.json" },
    { ".vscode", "tasks.json" },
    { ".zed", "settings.json" },
    { ".zed", "tasks.json" },
};
const size_t protected_setting_count = ARRAY_LEN(protected_settings);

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

/* Where build tools keep links into their caches. */
static const char *const link_folders[] = {
    "bazel-*",
    "cxxbridge",
};

/* By their place in a git folder. */
static const struct {
    const char *pattern;
    enum protected_kind kind;
} git_names[] = {
    { "hooks", PROTECTED_FIXED },
    /* The old ways to give a remote its URL. */
    { "branches/*", PROTECTED_FIXED },
    { "remotes/*", PROTECTED_FIXED },
    { "config", PROTECTED_GIT_CONFIG },
    { "config.worktree", PROTECTED_GIT_CONFIG },
    { "gitdir", PROTECTED_GIT_BACK_LINK },
    { "commondir", PROTECTED_GIT_COMMON_LINK },
    { "objects/info/alternates", PROTECTED_GIT_ALTERNATES },
    /* `git rebase --continue` and `git cherry-pick --continue` run exec lines and merge strategies from these. */
    { "rebase-merge/git-rebase-todo", PROTECTED_GIT_TODO },
    { "rebase-merge/strategy", PROTECTED_GIT_STRATEGY },
    { "sequencer/opts", PROTECTED_GIT_CONFIG },
};

static const char *match_setting_at(const char *name, const struct protected_setting *setting, mode_t type)
{
    if (!setting->folder)
        return name_match(name, setting->name);

    const char *end = name_match(name, setting->folder);
    if (end && *end)
        return name_match(end + 1, setting->name);
    return S_ISLNK(type) ? end : NULL;
}

bool protected_is_package_folder(const char *name)
{
    return NAME_MATCH_ANY(name, package_folders);
}

bool protected_passes_packages(const char *path)
{
    for (const char *name = path; name; name = path_next_name(name)) {
        if (protected_is_package_folder(name) || NAME_MATCH_ANY(name, link_folders) || places_is_cache_name(name))
            return true;
    }
    return false;
}

struct protected_match protected_match_setting(const char *path, const char *relative, mode_t type)
{
    bool in_package = false;

    for (const char *name = relative; name; name = path_next_name(name)) {
        for (size_t i = 0; i < ARRAY_LEN(protected_settings); i++) {
            const char *end = match_setting_at(name, &protected_settings[i], type);

            if (end && (!in_package || str_eq(protected_settings[i].name, ".peggignore")))
                return (struct protected_match){ .kind = PROTECTED_FIXED, .root_length = (size_t)(end - path) };
        }
        for (size_t i = 0; i < ARRAY_LEN(hook_manager_files) && !in_package; i++) {
            const char *end = name_match(name, hook_manager_files[i]);

            if (end)
                return (struct protected_match){ .kind = PROTECTED_FIXED,
                                                 .root_length = (size_t)(end - path),
                                                 .is_hook_managers = true };
        }
        in_package |= protected_is_package_folder(name);
    }
    return (struct protected_match){ 0 };
}

/* What `relative` would be in a git folder; `ret_end` is where its protected name ends. */
static enum protected_kind kind_in_git_folder(const char *relative, mode_t type, const char **ret_end)
{
    for (size_t i = 0; i < ARRAY_LEN(git_names); i++) {
        const char *end = *ret_end = name_match(relative, git_names[i].pattern);

        if (!end)
            continue;
        if (git_names[i].kind != PROTECTED_FIXED)
            return !*end && S_ISREG(type) ? git_names[i].kind : PROTECTED_FIXED;

        /* `git init` makes the hooks folder and its samples, which git never runs. */
        bool is_sample = *end && !strchr(end + 1, '/') && str_ends(end, ".sample") && S_ISREG(type);
        return is_sample || (!*end && S_ISDIR(type)) ? PROTECTED_NOT : PROTECTED_FIXED;
    }
    return PROTECTED_NOT;
}

struct protected_match protected_match_git(const char *path, const char *relative, mode_t type)
{
    for (const char *name = relative; name; name = path_next_name(name)) {
        const char *end;
        enum protected_kind kind = kind_in_git_folder(name, type, &end);
        size_t folder_length = (size_t)(name - 1 - path);

        if (kind != PROTECTED_NOT && git_folder_is(path, folder_length))
            return (struct protected_match){ kind, (size_t)(end - path), folder_length, false };
    }

    struct protected_match whole = { .root_length = strlen(path) };
    if (name_is(path_base(path), ".git") && !S_ISDIR(type))
        whole.kind = S_ISREG(type) ? PROTECTED_GIT_FILE : PROTECTED_FIXED;
    else if (name_is(path_base(path), FILE_NEW_PREFIX "*"))
        whole.kind = PROTECTED_FIXED; /* Checked content on its way in, which another run must not open. */
    else if (S_ISLNK(type) && git_folder_holds(path))
        whole.kind = PROTECTED_GIT_SYMLINK;
    return whole;
}

static enum protected_kind kind_once_adopted(const FTSENT *entry, const char *relative)
{
    const char *end;

    if (entry->fts_info != FTS_F && entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
        return PROTECTED_FIXED;
    if (entry->fts_info == FTS_F && str_eq(relative, "config"))
        return PROTECTED_NEW_GIT_FOLDER;
    if (name_match(relative, "worktrees") || kind_in_git_folder(relative, entry->fts_statp->st_mode, &end))
        return PROTECTED_FIXED;
    return PROTECTED_NOT;
}

enum protected_kind protected_match_new_git_folder(const char *path)
{
    if (!git_folder_completed_by(path))
        return PROTECTED_NOT;
    if (name_is(path_base(path), "commondir"))
        return PROTECTED_FIXED;

    AUTO_FREE char *folder = path_parent(path);
    FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    enum protected_kind found = PROTECTED_NOT;
    if (!walk)
        return PROTECTED_FIXED;

    for (size_t count = 0; found != PROTECTED_FIXED; count++) {
        errno = 0;
        const FTSENT *entry = fts_read(walk);
        if (!entry && errno == 0)
            break;

        enum protected_kind kind = !entry || count == MAX_ADOPTED_NAMES
                                       ? PROTECTED_FIXED
                                       : kind_once_adopted(entry, path_below(entry->fts_path, folder));
        if (kind != PROTECTED_NOT)
            found = kind;
    }
    fts_close(walk);
    return found;
}
