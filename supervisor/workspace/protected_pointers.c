#include "workspace/protected_pointers.h"

#include "common/path.h"
#include "workspace/git_folder.h"
#include "workspace/name_match.h"

static bool is_kept(const struct git_repo *repo, const char *git_folder, const char *tree)
{
    return git_repo_kept_above(repo, git_folder, tree) || git_repo_kept_by_own(repo, git_folder);
}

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

bool protected_pointer_is_kept(const struct git_repo *repo, const char *tree, const char *text)
{
    AUTO_FREE char *spelled = git_pointer_spelled(tree, text, "gitdir: ");
    AUTO_FREE char *resolved = git_pointer_resolve(tree, text, "gitdir: ");

    return spelled && (!resolved || str_eq(spelled, resolved)) && is_kept(repo, spelled, tree);
}

bool protected_pointer_is_loose(const struct git_repo *repo, const char *tree, const char *text)
{
    AUTO_FREE char *spelled = git_pointer_spelled(tree, text, "gitdir: ");
    AUTO_FREE char *resolved = git_pointer_resolve(tree, text, "gitdir: ");
    const char *git_folder = resolved ?: spelled;

    /* A link out of bounds, such as one for the home folder, stays as it is. */
    if (resolved && (!spelled || (!str_eq(spelled, resolved) && git_repo_in_bounds(repo, spelled, GRANT_WRITE))))
        return true;
    return git_folder && git_repo_in_bounds(repo, git_folder, GRANT_WRITE) && !is_kept(repo, git_folder, tree) &&
           !is_anchored(git_folder, tree);
}

/* The folder need not pass for a git folder: its other names can be removed first. */
bool protected_pointer_is_anchor(const struct git_repo *repo, const char *path)
{
    if (!name_is(path_base(path), "gitdir"))
        return false;

    AUTO_FREE char *git_folder = path_parent(path);
    AUTO_BUF struct buf back = { 0 };
    int result = is_in_worktrees(git_folder) ? git_pointer_load(git_folder, path_base(path), &back) : -ENOENT;
    AUTO_FREE char *dot_git = result == 0 ? git_pointer_spelled(git_folder, buf_str(&back), "") : NULL;
    if (!dot_git)
        return git_repo_error_hides(repo, path, -result);

    AUTO_FREE char *tree = path_parent(dot_git);
    AUTO_BUF struct buf pointer = { 0 };
    if (is_kept(repo, git_folder, tree))
        return false;
    result = git_pointer_load(tree, ".git", &pointer);
    AUTO_FREE char *target = result == 0 ? git_pointer_resolve(tree, buf_str(&pointer), "gitdir: ") : NULL;
    return target ? str_eq(target, git_folder) : git_repo_error_hides(repo, dot_git, -result);
}
