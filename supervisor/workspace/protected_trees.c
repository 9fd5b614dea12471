#include "workspace/protected_trees.h"

#include <fcntl.h>
#include <pthread.h>

#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "proc/outside.h"
#include "workspace/git_config.h"
#include "workspace/git_folder.h"

#define MAX_REMEMBERED_FOLDERS 16384

struct protected_trees {
    const struct git_repo *repo;
    struct protected_aliases *aliases;
    pthread_mutex_t lock;
    struct map searched; /* Folders above what was at stake. */
    struct map ways;     /* The trees, and each folder above them. */
};

/* One folder in a git folder, with the lock held. */
struct visit {
    struct protected_trees *trees;
    const char *folder;
};

/* Where a git folder keeps others. */
static const char *const keeping_folders[] = { "modules", "worktrees" };
static const char *const config_names[] = { "config", "config.worktree" };

struct protected_trees *protected_trees_open(const struct git_repo *repo, struct protected_aliases *aliases)
{
    struct protected_trees *trees = xcalloc(1, sizeof(*trees));

    trees->repo = repo;
    trees->aliases = aliases;
    pthread_mutex_init(&trees->lock, NULL);
    return trees;
}

void protected_trees_forget(struct protected_trees *trees)
{
    pthread_mutex_lock(&trees->lock);
    map_free(&trees->searched);
    map_free(&trees->ways);
    pthread_mutex_unlock(&trees->lock);
}

void protected_trees_free(struct protected_trees *trees)
{
    protected_trees_forget(trees);
    pthread_mutex_destroy(&trees->lock);
    free(trees);
}

static void record(struct protected_trees *trees, const char *tree)
{
    for (const char *end = tree; end && *end;) {
        end = strchrnul(end + 1, '/');
        map_put(&trees->ways, tree, (size_t)(end - tree), 1);
    }
}

static int read_config(const struct visit *visit, const char *path)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    int result = git_config_read(path, &config);
    const char *value = git_config_get(&config, "core.worktree");

    if (value) {
        AUTO_FREE char *spelled = path_clean(visit->folder, value);
        AUTO_FREE char *resolved = git_pointer_resolve(visit->folder, value, "");

        record(visit->trees, spelled);
        record(visit->trees, resolved);
        if (!protected_aliases_search_tree(visit->trees->aliases, visit->folder, resolved ?: spelled))
            return -EACCES;
    }
    return git_repo_error_hides(visit->trees->repo, path, -result) ? result : 0;
}

static int walk(struct protected_trees *trees, const char *folder);

static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    const struct visit *visit = context;
    AUTO_FREE char *path = path_join(visit->folder, entry->d_name);

    (void)folder;
    if (entry->d_type == DT_DIR)
        return str_eq(entry->d_name, "objects") ? 0 : walk(visit->trees, path);
    return STR_IN(entry->d_name, config_names) ? read_config(visit, path) : 0;
}

/* A submodule's name may have slashes in it, so its git folder can lie at any depth. */
static int walk(struct protected_trees *trees, const char *folder)
{
    int result = folder_visit(AT_FDCWD, folder, visit_entry, &(struct visit){ trees, folder });

    return result == -ELOOP || result == -ENAMETOOLONG || git_repo_error_hides(trees->repo, folder, -result) ? result
                                                                                                             : 0;
}

static int search_repository(void *context)
{
    const struct visit *git_folder = context;
    AUTO_FREE char *common = git_folder_common(git_folder->folder);
    int result = 0;

    for (size_t i = 0; result == 0 && i < ARRAY_LEN(keeping_folders); i++) {
        AUTO_FREE char *path = path_join(common, keeping_folders[i]);

        result = walk(git_folder->trees, path);
    }
    return result;
}

static int search_folder(struct protected_trees *trees, const char *folder)
{
    AUTO_FREE char *git_folder = git_folder_of_tree(folder);
    struct visit visit = { trees, git_folder };

    if (!git_folder)
        return 0;
    return git_repo_in_bounds(trees->repo, git_folder, GRANT_READ) ? search_repository(&visit)
                                                                   : outside_call(search_repository, &visit);
}

int protected_trees_search(struct protected_trees *trees, const char *path)
{
    int result = 0;

    pthread_mutex_lock(&trees->lock);
    if (trees->searched.count >= MAX_REMEMBERED_FOLDERS)
        map_free(&trees->searched);
    for (const char *slash = path; result == 0 && (slash = strchr(slash + 1, '/'));) {
        size_t length = (size_t)(slash - path);
        if (map_get(&trees->searched, path, length))
            continue;

        AUTO_FREE char *folder = xstrndup(path, length);
        result = search_folder(trees, folder);
        if (result == 0)
            map_put(&trees->searched, path, length, 1);
    }
    if (result == 0)
        result = map_get(&trees->ways, path, strlen(path)) != NULL;
    pthread_mutex_unlock(&trees->lock);
    return result;
}

bool protected_trees_would_find(const char *git_folder, const char *tree)
{
    const char *below = git_folder_kept(git_folder, tree);

    if (!below || strstr(below, "/objects/") || str_ends(below, "/objects"))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(keeping_folders); i++) {
        if (path_within(below, keeping_folders[i]))
            return true;
    }
    return false;
}
