#include "changes/tracked_markers.h"

#include <fcntl.h>

#include "common/folder.h"
#include "common/path.h"
#include "facts/hidden.h"
#include "git/folder.h"
#include "places/git_repo.h"
#include "places/git_tracked.h"
#include "state/distrust.h"
#include "state/stamp.h"

#define MAX_TREES 4096

struct voiding {
    struct workspace *workspace;
    const char *tree;
    struct strlist *trees; /* Receives those whose git folders lie in this one's. */
    int result;
};

static void void_entry(const char *name, bool is_submodule, void *context)
{
    struct voiding *voiding = context;
    AUTO_FREE char *path = is_submodule || markers_has_name(path_base(name)) ? path_join(voiding->tree, name) : NULL;
    struct stat st;

    if (!path || voiding->result < 0 || strstr(path, "/../"))
        return;
    if (is_submodule)
        strlist_add(voiding->trees, path);
    else if (lstat(path, &st) == 0 || errno == EACCES)
        voiding->result = distrust_add(voiding->workspace->config, path, path, DISTRUST_VOID);
}

static int add_worktree(void *context, int folder, const struct dirent *entry)
{
    struct voiding *voiding = context;
    AUTO_FREE char *git_folder = path_join(voiding->tree, entry->d_name);
    AUTO_FREE char *dot_git = git_pointer_read(git_folder, "gitdir", "");

    (void)folder;
    if (dot_git)
        strlist_take(voiding->trees, path_parent(dot_git));
    return 0;
}

/* Git writes each index as a new file, so a recent stamp will do. */
static int void_in_tree(struct workspace *workspace, const char *tree, struct strlist *trees)
{
    AUTO_FREE char *git_folder = git_folder_of_tree(tree);

    if (!git_folder)
        return 0;
    AUTO_FREE char *index = path_join(git_folder, "index");
    AUTO_FREE char *worktrees = path_join(git_folder, "worktrees");
    struct stamp now = stamp_of(index), *seen = map_put(&workspace->voided_indexes, tree, strlen(tree), sizeof(now));
    struct voiding voiding = { workspace, tree, trees, 0 };

    now.racy = false;
    if (stamp_is_unchanged(*seen, now))
        return 0;
    git_tracked_visit(git_folder, void_entry, &voiding);
    folder_visit(AT_FDCWD, worktrees, add_worktree, &(struct voiding){ workspace, worktrees, trees, 0 });
    *seen = now;
    return voiding.result;
}

int tracked_markers_void(struct workspace *workspace, const char *path)
{
    AUTO_STRLIST struct strlist trees = { 0 };
    const char *top = git_repo_top(workspace->repo), *dot_git = strstr(path, "/.git/") ?: path_base(path) - 1;
    int result = 0;

    /* A new .git takes its folder out of whichever tree is around it. */
    for (char *tree = xstrndup(path, (size_t)(dot_git - path)); tree;) {
        strlist_take(&trees, tree);
        tree = git_repo_in_workspace(workspace->repo, tree) && strlen(tree) > 1 ? path_parent(tree) : NULL;
    }
    if (top && !strlist_has(&trees, top))
        strlist_add(&trees, top);
    LOCK_SCOPE(&workspace->voiding);
    for (size_t i = 0; i < trees.count && result == 0; i++)
        result = trees.count > MAX_TREES ? -EMLINK : void_in_tree(workspace, trees.items[i], &trees);
    if (result < 0)
        map_free(&workspace->voided_indexes);
    return result;
}
