#include "places/git_repo.h"

#include "common/path.h"
#include "git/config.h"
#include "git/folder.h"
#include "places/git_command.h"
#include "places/git_tracked.h"
#include "places/places.h"
#include "resolve/name_match.h"

struct git_repo {
    const struct config *config;
    const struct places *places;
    char *top;
    char *git_folder; /* This and the next are set only where they lie outside the workspace and belong to it. */
    char *common;
    struct git_tracked *tracked;
};

/* What a linked worktree changes in the folder that it shares with the main checkout. */
static const char *const shared_names[] = {
    "objects",     "refs",     "logs",     "info", "reftable", "packed-refs*", "config",
    "config.lock", "shallow*", "rr-cache", "lfs",  "gc.*",     "head.lock",    "branches",
};

/* What `git gc` changes for another worktree, to expire its reflog. */
static const char *const reflog_names[] = { "logs", "head.lock" };

/* What git reads in any folder of its working tree. */
static const char *const tree_metadata[] = { ".git", ".gitattributes", ".gitignore", ".gitmodules", ".mailmap" };

/* Commands that refresh the index if they can, and that take a file they cannot read for a changed one. */
static const char *const refreshing_commands[] = { "status", "describe", "diff" };
static const char *const comparing_commands[] = { "status", "describe", "commit" };

/* A repository at one of these is about dotfiles, or someone else's. */
static bool ends_search(const struct config *config, const char *folder)
{
    return str_eq(folder, "/") || str_eq(folder, "/tmp") || (config->home && str_eq(folder, config->home));
}

static char *find_top(const struct config *config, struct stat *ret_st)
{
    char *folder = xstrdup(config->workspace);

    do {
        AUTO_FREE char *dot_git = path_join(folder, ".git");
        if (lstat(dot_git, ret_st) == 0)
            return folder;

        AUTO_FREE char *child = folder;
        folder = path_parent(child);
    } while (!ends_search(config, folder));
    free(folder);
    return NULL;
}

static bool is_linked_worktree_of(const char *git_folder, const char *common, const char *top)
{
    AUTO_FREE char *worktrees = path_join(common, "worktrees");
    AUTO_FREE char *parent = path_parent(git_folder);
    AUTO_FREE char *dot_git = path_join(top, ".git");
    AUTO_FREE char *back = git_pointer_read(git_folder, "gitdir", "");

    return str_eq(parent, worktrees) && back && str_eq(back, dot_git);
}

static bool is_submodule_folder_of(const char *git_folder, const char *top)
{
    AUTO_FREE char *path = path_join(git_folder, "config");
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    const char *tree = git_config_read(path, &config) == 0 ? git_config_get(&config, "core.worktree") : NULL;
    AUTO_FREE char *back = tree ? git_pointer_resolve(git_folder, tree, "") : NULL;

    return back && str_eq(back, top);
}

/* Whether `path`, which is in the folder `common` of a linked worktree, is git's and not just kept there. */
static bool is_repositorys(const char *common, const char *path)
{
    const char *relative = path_below(path, common);

    return relative &&
           (!*relative || strstr(common, "/.git/") || str_ends(common, "/.git") || git_folder_uses_name(relative));
}

/* Anyone can write a pointer, so a git folder that it leads to counts only if that folder points back. */
static void find_outside_folders(struct git_repo *repo, const struct stat *dot_git)
{
    const char *workspace = repo->config->workspace;

    if (S_ISDIR(dot_git->st_mode) && str_eq(repo->top, workspace))
        return;
    char *git_folder = git_folder_of_tree(repo->top);
    if (!git_folder)
        return;

    char *common = git_folder_common(git_folder);
    bool belongs = str_eq(common, git_folder)
                       ? S_ISDIR(dot_git->st_mode) || is_submodule_folder_of(git_folder, repo->top)
                       : is_linked_worktree_of(git_folder, common, repo->top);
    bool is_inside = str_eq(common, git_folder) ? path_within(workspace, common) : is_repositorys(common, workspace);
    if (belongs && !is_inside && !path_within(git_folder, workspace) && git_folder_is(common, strlen(common))) {
        repo->git_folder = git_folder;
        repo->common = common;
    } else {
        free(git_folder);
        free(common);
    }
}

struct git_repo *git_repo_open(const struct config *config, struct places *places)
{
    struct git_repo *repo = xcalloc(1, sizeof(*repo));
    struct stat dot_git;

    repo->config = config;
    repo->places = places;
    repo->top = config->workspace ? find_top(config, &dot_git) : NULL;
    if (repo->top) {
        find_outside_folders(repo, &dot_git);
        if (repo->common && !str_eq(repo->top, config->workspace))
            places_add_reach(places, repo->top, PLACE_SERVE);
        if (repo->common)
            places_add_reach(places, repo->common, PLACE_WRITE);
    }
    repo->tracked = git_tracked_open(repo->top ? repo->top : config->workspace);
    return repo;
}

void git_repo_free(struct git_repo *repo)
{
    if (!repo)
        return;
    git_tracked_free(repo->tracked);
    free(repo->top);
    free(repo->git_folder);
    free(repo->common);
    free(repo);
}

const char *git_repo_top(const struct git_repo *repo)
{
    return repo->top;
}

static bool is_in_own_repository(const struct git_repo *repo, const char *git_folder)
{
    AUTO_FREE char *own = repo->top ? git_folder_of_tree(repo->top) : NULL;
    AUTO_FREE char *common = own ? git_folder_common(own) : NULL;

    return common && path_within(git_folder, common);
}

bool git_repo_in_workspace(const struct git_repo *repo, const char *path)
{
    return repo->config->workspace && path_within(path, repo->config->workspace);
}

bool git_repo_is_granted(const struct git_repo *repo, const char *git_folder)
{
    return path_within_any(git_folder, &repo->config->write_grants) && !git_repo_in_workspace(repo, git_folder) &&
           !git_repo_in_cache(repo, git_folder) && !is_in_own_repository(repo, git_folder);
}

static bool is_gits(const struct git_repo *repo, const char *path)
{
    return path_within(path, repo->git_folder) || is_repositorys(repo->common, path);
}

static bool in_place(const struct git_repo *repo, const char *path, enum place_access access)
{
    size_t count;
    const struct place *places = places_list(repo->places, &count);

    for (size_t i = 0; i < count; i++) {
        if (places[i].access == access && path_within(path, places[i].path))
            return true;
    }
    return false;
}

bool git_repo_in_bounds(const struct git_repo *repo, const char *path, enum grant access)
{
    const struct config *config = repo->config;

    if (git_repo_in_workspace(repo, path) || path_within_any(path, &config->write_grants) ||
        (access == GRANT_READ && path_within_any(path, &config->read_grants)))
        return true;
    return repo->common && path_within(path, repo->common) ? is_gits(repo, path) : in_place(repo, path, PLACE_WRITE);
}

/* Whether what stands in the way to `path`, the last name on it that can be seen, is another user's. */
static bool is_closed_by_another(const char *path)
{
    AUTO_FREE char *seen = xstrdup(path);
    struct stat st;

    while (lstat(seen, &st) < 0) {
        char *slash = strrchr(seen, '/');

        if (errno != EACCES || !slash)
            return false;
        *slash = '\0';
    }
    return !S_ISLNK(st.st_mode) && st.st_uid != geteuid();
}

bool git_repo_error_hides(const struct git_repo *repo, const char *path, int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM ||
           (error == EACCES && git_repo_in_bounds(repo, path, GRANT_WRITE) && !is_closed_by_another(path));
}

bool git_repo_in_temp(const struct git_repo *repo, const char *path)
{
    const char *temp = places_temp(repo->places);

    return temp && path_within(path, temp);
}

bool git_repo_in_cache(const struct git_repo *repo, const char *path)
{
    const char *cache = places_cache(repo->places), *data = repo->config->data_folder;

    return (cache && path_within(path, cache)) || (data && path_within(path, data));
}

bool git_repo_is_agents_snapshot(const struct git_repo *repo, const char *git_folder, const char *tree)
{
    const struct config *config = repo->config;

    return config->is_whole_agent && path_within(git_folder, config->data_folder) && str_eq(tree, config->workspace);
}

enum system_program git_repo_program_at(struct git_repo *repo, const char *program)
{
    if (!str_starts(path_base(program), "git") || git_repo_in_bounds(repo, program, GRANT_WRITE) ||
        in_place(repo, program, PLACE_SERVE_WRITE))
        return SYSTEM_OTHER;

    AUTO_FREE char *folder = path_parent(program);
    const char *name = path_base(program);
    if (str_eq(name, "git-lfs"))
        return SYSTEM_GIT_LFS;
    if (str_starts(name, "git-") && str_eq(path_base(folder), "git-core"))
        return str_starts(name, "git-remote-") ? SYSTEM_GIT_REMOTE : SYSTEM_GIT;
    return str_eq(name, "git") ? SYSTEM_GIT : SYSTEM_OTHER;
}

enum system_program git_repo_program(struct git_repo *repo, const struct caller *caller)
{
    char program[PATH_MAX];

    return caller->tid && caller_program(caller, program) == 0 ? git_repo_program_at(repo, program) : SYSTEM_OTHER;
}

bool git_repo_is_system_git(struct git_repo *repo, const struct caller *caller)
{
    enum system_program program = git_repo_program(repo, caller);

    return program == SYSTEM_GIT || program == SYSTEM_GIT_REMOTE;
}

void git_repo_will_remove(struct git_repo *repo, const struct target *target)
{
    if (S_ISREG(target->st.st_mode) && str_eq(path_base(target->path), ".git")) {
        AUTO_FREE char *top = path_parent(target->path);

        git_tracked_keep_tree(repo->tracked, top);
    }
}

/* A worktree's folder is the run's to change while it is being made, and if its checkout is in bounds. */
static bool may_change_worktree(const struct git_repo *repo, const char *path, const char *name)
{
    const char *end = strchrnul(name, '/');
    AUTO_FREE char *folder = xstrndup(path, (size_t)(end - path));
    AUTO_FREE char *back_link = path_join(folder, "gitdir");
    AUTO_BUF struct buf text = { 0 };
    struct stat st;

    git_pointer_load(folder, "gitdir", &text);
    /* Git removes or moves the checkout first. */
    AUTO_FREE char *back =
        git_pointer_resolve(folder, buf_str(&text), "") ?: git_pointer_spelled(folder, buf_str(&text), "");
    if (lstat(back_link, &st) < 0 || st.st_size == 0 || (back && git_repo_in_bounds(repo, back, GRANT_WRITE)))
        return true;
    return *end && NAME_MATCH_ANY(end + 1, reflog_names);
}

/* `relative` is `path` below the common folder. */
static bool may_change(const struct git_repo *repo, const char *path, const char *relative)
{
    const char *in_own = path_below(path, repo->git_folder);
    const char *worktree = name_match(relative, "worktrees");

    if (in_own)
        return *in_own != '\0';
    if (worktree)
        return *worktree && may_change_worktree(repo, path, worktree + 1);
    return NAME_MATCH_ANY(relative, shared_names);
}

/*
 * Git looks over its whole working tree, wherever in it it is started. Beside the workspace it finds folders that seem
 * empty, and reads what history would show it anyway.
 */
static void describe_beside(struct git_repo *repo, const struct caller *caller, enum file_op op,
                            const struct target *target, struct path_facts *facts)
{
    if ((op != FILE_READ && op != FILE_LIST) || !git_repo_is_system_git(repo, caller))
        return;
    if (S_ISDIR(target->st.st_mode))
        facts->zone = ZONE_ABOVE;
    else if (STR_IN(path_base(target->path), tree_metadata) || git_repo_has_content(repo, target))
        facts->zone = ZONE_BASELINE;
    else
        facts->routine_probe |= GIT_COMMAND_IN(caller, comparing_commands);
}

/* Git writes anew an object that it cannot link or touch, and an index that cannot be refreshed is only slower. */
static bool is_optional(struct git_repo *repo, const struct caller *caller, enum file_op op, const char *path)
{
    const struct policy *policy = &repo->config->policy;

    if (op == FILE_LINK_FROM || op == FILE_METADATA)
        return strstr(path, "/objects/") && git_repo_is_system_git(repo, caller);
    return op == FILE_CREATE && (policy->agent != AGENT_NONE || policy->mode == MODE_PLAN) &&
           str_eq(path_base(path), "index.lock") && GIT_COMMAND_IN(caller, refreshing_commands);
}

void git_repo_describe(struct git_repo *repo, const struct caller *caller, enum file_op op, const struct target *target,
                       struct path_facts *facts)
{
    const char *path = target->path;

    facts->routine_probe |= is_optional(repo, caller, op, path);
    if (!repo->common || op == FILE_CONNECT || path_within(path, repo->config->workspace))
        return;

    const char *relative = is_gits(repo, path) ? path_below(path, repo->common) : NULL;
    if (relative && (!file_op_changes(op) || may_change(repo, path, relative)))
        facts->zone = ZONE_WORKSPACE;
    else if (!relative && facts->zone == ZONE_OUTSIDE && facts->covered == GRANT_NONE && path_within(path, repo->top))
        describe_beside(repo, caller, op, target, facts);
}

bool git_repo_tracks(struct git_repo *repo, const char *path)
{
    return git_tracked_has_file(repo->tracked, path);
}

bool git_repo_tracks_below(struct git_repo *repo, const char *folder)
{
    return git_tracked_has_folder(repo->tracked, folder);
}

bool git_repo_has_content(struct git_repo *repo, const struct target *target)
{
    return git_tracked_has_content(repo->tracked, target);
}

bool git_repo_may_remove(struct git_repo *repo, const struct caller *caller, const struct target *target)
{
    if (!git_repo_is_system_git(repo, caller))
        return false;

    /* Git tries each folder above a file that it has removed, and leaves it to rmdir to keep those with content. */
    if (S_ISDIR(target->st.st_mode))
        return !repo->config->workspace || !path_within(repo->config->workspace, target->path);
    return git_repo_tracks(repo, target->path) || git_folder_holds(target->path) ||
           git_command_cleans_for_stash(caller);
}
