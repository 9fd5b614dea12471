#include "workspace/protected_aliases.h"

#include <sys/stat.h>

#include "common/path.h"
#include "workspace/git_folder.h"
#include "workspace/protected_search.h"

#define MAX_REMEMBERED_FOLDERS 16384

struct protected_aliases *protected_aliases_open(const struct config *config, const struct git_repo *repo)
{
    struct protected_aliases *aliases = xcalloc(1, sizeof(*aliases));

    aliases->config = config;
    aliases->repo = repo;
    pthread_rwlock_init(&aliases->lock, NULL);
    return aliases;
}

void protected_aliases_free(struct protected_aliases *aliases)
{
    map_free(&aliases->searched);
    map_free(&aliases->found);
    strlist_free(&aliases->users_named);
    pthread_rwlock_destroy(&aliases->lock);
    free(aliases);
}

/* Call with the lock held for writing. */
static void mark_searched(struct protected_aliases *aliases, const char *folder)
{
    if (aliases->searched.count == MAX_REMEMBERED_FOLDERS)
        map_free(&aliases->searched);
    map_put(&aliases->searched, folder, strlen(folder), 1);
}

/* Returns whether each folder could be searched. */
static bool search_above(struct protected_aliases *aliases, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));

        if (map_get(&aliases->searched, folder, strlen(folder)))
            continue;
        if (!protected_search_folder(aliases, folder))
            return false;
        mark_searched(aliases, folder);
    }
    return true;
}

/* The user's config and the top of the workspace count wherever the change is. */
static bool search_for(struct protected_aliases *aliases, const char *path)
{
    AUTO_FREE char *in_top = aliases->config->workspace ? path_join(aliases->config->workspace, ".git") : NULL;

    return protected_search_user(aliases) && (!in_top || search_above(aliases, in_top)) && search_above(aliases, path);
}

static size_t find(const struct protected_aliases *aliases, const char *path, mode_t type)
{
    for (const char *end = path; aliases->found.count && *end;) {
        end = strchrnul(end + 1, '/');
        const enum alias *alias = map_get(&aliases->found, path, (size_t)(end - path));

        if (alias && (*alias == ALIAS_WHOLE || (!*end && S_ISLNK(type))))
            return (size_t)(end - path);
    }
    return 0;
}

size_t protected_aliases_match(struct protected_aliases *aliases, const char *path, mode_t type)
{
    size_t length = 0;

    /* A folder is marked only after those above it. */
    pthread_rwlock_rdlock(&aliases->lock);
    if (!map_get(&aliases->searched, path, (size_t)(strrchr(path, '/') - path))) {
        pthread_rwlock_unlock(&aliases->lock);
        pthread_rwlock_wrlock(&aliases->lock);
        length = search_for(aliases, path) ? 0 : strlen(path);
    }
    if (!length)
        length = find(aliases, path, type);
    pthread_rwlock_unlock(&aliases->lock);
    return length;
}

bool protected_aliases_search(struct protected_aliases *aliases, const char *folder)
{
    pthread_rwlock_wrlock(&aliases->lock);
    bool is_whole = map_get(&aliases->searched, folder, strlen(folder)) || protected_search_folder(aliases, folder);
    pthread_rwlock_unlock(&aliases->lock);
    return is_whole;
}

bool protected_aliases_search_tree(struct protected_aliases *aliases, const char *git_folder, const char *tree)
{
    pthread_rwlock_wrlock(&aliases->lock);
    bool is_whole = protected_search_tree(aliases, git_folder, tree);
    pthread_rwlock_unlock(&aliases->lock);
    return is_whole;
}

void protected_aliases_skip(struct protected_aliases *aliases, const char *folder)
{
    /* One in `worktrees` is a git folder while it is still empty. */
    if (strcasestr(folder, "/worktrees/") && git_folder_is(folder, strlen(folder)))
        return;
    pthread_rwlock_wrlock(&aliases->lock);
    if (map_get(&aliases->searched, folder, (size_t)(strrchr(folder, '/') - folder)))
        mark_searched(aliases, folder);
    pthread_rwlock_unlock(&aliases->lock);
}

void protected_aliases_forget(struct protected_aliases *aliases)
{
    pthread_rwlock_wrlock(&aliases->lock);
    map_free(&aliases->searched);
    pthread_rwlock_unlock(&aliases->lock);
}
