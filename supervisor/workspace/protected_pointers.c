#include "workspace/protected_pointers.h"

#include "common/path.h"
#include "workspace/git_folder.h"
#include "workspace/name_match.h"

static bool is_in_worktrees(const char *git_folder)
{
    AUTO_FREE char *parent = path_parent(git_folder);

    return name_is(path_base(parent), "worktrees");
}

static bool is_anchored(const char *git_folder, const char *tree)
{
    AUTO_FREE char *dot_git = path_join(tree, ".git");
    AUTO_BUF struct buf text = { 0 };

    if (!is_in_worktrees(git_folder) || !git_folder_is(git_folder, strlen(git_folder)) ||
        git_pointer_load(git_folder, "gitdir", &text) < 0)
        return false;
    AUTO_FREE char *back = git_pointer_spelled(git_folder, buf_str(&text), "");
    return back && str_eq(back, dot_git);
}

bool protected_pointer_is_kept(const char *tree, const char *text)
{
    AUTO_FREE char *spelled = git_pointer_spelled(tree, text, "gitdir: ");
    AUTO_FREE char *resolved = git_pointer_resolve(tree, text, "gitdir: ");

    return spelled && (!resolved || str_eq(spelled, resolved)) && git_folder_kept(spelled, tree);
}

bool protected_pointer_is_loose(const struct git_repo *repo, const char *tree, const char *text)
{
    AUTO_FREE char *spelled = git_pointer_spelled(tree, text, "gitdir: ");
    AUTO_FREE char *resolved = git_pointer_resolve(tree, text, "gitdir: ");
    const char *git_folder = resolved ?: spelled;

    /* A link out of bounds, such as one for the home folder, stays as it is. */
    if (resolved && (!spelled || (!str_eq(spelled, resolved) && git_repo_in_bounds(repo, spelled, GRANT_WRITE))))
        return true;
    return git_folder && git_repo_in_bounds(repo, git_folder, GRANT_WRITE) && !git_folder_kept(git_folder, tree) &&
           !is_anchored(git_folder, tree);
}

/* Whether the anchor in `git_folder` holds. It need not pass for a git folder, whose other names can be removed. */
static bool is_held(const struct git_repo *repo, const char *git_folder)
{
    AUTO_FREE char *anchor = path_join(git_folder, "gitdir");
    AUTO_BUF struct buf back = { 0 };
    int result = is_in_worktrees(git_folder) ? git_pointer_load(git_folder, "gitdir", &back) : -ENOENT;
    AUTO_FREE char *dot_git = result == 0 ? git_pointer_spelled(git_folder, buf_str(&back), "") : NULL;
    if (!dot_git)
        return git_repo_error_hides(repo, anchor, -result);

    AUTO_FREE char *tree = path_parent(dot_git);
    AUTO_BUF struct buf pointer = { 0 };
    if (git_folder_kept_above(git_folder, tree) || git_repo_in_temp(repo, tree))
        return false;
    result = git_pointer_load(tree, ".git", &pointer);
    AUTO_FREE char *target = result == 0 ? git_pointer_resolve(tree, buf_str(&pointer), "gitdir: ") : NULL;
    /* A checkout that is out of this run's sight can be another run's workspace. */
    return target ? str_eq(target, git_folder) : result == -EACCES || git_repo_error_hides(repo, dot_git, -result);
}

static bool has_submodules(const char *git_folder)
{
    AUTO_FREE char *modules = path_join(git_folder, "modules");

    return access(modules, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* The ways of a worktree's submodules hang on its anchor, and their trees are found through its .git. */
static bool is_held_for_submodules(const struct git_repo *repo, const char *git_folder)
{
    return is_in_worktrees(git_folder) && has_submodules(git_folder) && is_held(repo, git_folder);
}

static bool is_among_submodules(const struct git_repo *repo, const char *path)
{
    for (const char *name = path; (name = path_next_name(name));) {
        const char *end = name_match(name, "worktrees/*");
        AUTO_FREE char *git_folder =
            end && *end && name_match(end + 1, "modules") ? xstrndup(path, (size_t)(end - path)) : NULL;

        if (git_folder && is_held(repo, git_folder))
            return !git_folder_holds(path); /* A git folder has a rule for links already. */
    }
    return false;
}

bool protected_pointer_holds_way(const struct git_repo *repo, const char *path, mode_t type)
{
    static const char *const names[] = { "gitdir", "modules", ".git" };
    const char *name = path_base(path);

    if (S_ISLNK(type) && is_among_submodules(repo, path))
        return true;
    if (!NAME_MATCH_ANY(name, names))
        return false;

    AUTO_FREE char *folder = path_parent(path);
    if (name_is(name, "gitdir"))
        return is_held(repo, folder);
    if (name_is(name, "modules"))
        return is_held_for_submodules(repo, folder);

    AUTO_BUF struct buf text = { 0 };
    int result = git_pointer_load(folder, name, &text);
    AUTO_FREE char *git_folder = result == 0 ? git_pointer_spelled(folder, buf_str(&text), "gitdir: ") : NULL;
    return git_folder ? is_held_for_submodules(repo, git_folder) : git_repo_error_hides(repo, path, -result);
}
