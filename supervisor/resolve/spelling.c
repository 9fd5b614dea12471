#include "resolve/spelling.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <pthread.h>
#include <stdatomic.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "common/folder.h"
#include "common/map.h"
#include "common/notice.h"
#include "common/path.h"
#include "resolve/name_match.h"
#include "state/recent_folders.h"
#include "state/store.h"

#define MAX_KNOWN_PATHS 65536

/* Git and pegg-run open these by name, so a file that is listed in another spelling counts as one of them too. */
static const char *const opened_by_name[] = { ".git", ".gitignore", ".pegg", ".peggignore" };

static const char *workspace;
static _Atomic dev_t exact_device; /* The last that was found to be exact. */
static atomic_bool has_seen_folding;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map known_paths; /* Those whose last name is spelled as it is listed. */

void spelling_set_workspace(const char *path)
{
    workspace = path && path[1] ? path : NULL;
}

static bool workspace_has_casefold(void)
{
    AUTO_CLOSE int fd = open(workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int flags = 0;

    return fd >= 0 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_CASEFOLD_FL);
}

static bool is_exact(int fd, dev_t device)
{
    struct statfs filesystem;

    if (device == exact_device)
        return true;
    if (fstatfs(fd, &filesystem) < 0 || !filesystem_is_local(&filesystem) || workspace_has_casefold())
        return false;
    exact_device = device;
    return true;
}

/* Whether the last name of `path` has letters, and cannot be found with their case turned round. */
static bool needs_its_case(const char *path)
{
    AUTO_FREE char *turned = xstrdup(path);
    struct stat st;

    for (char *at = strrchr(turned, '/'); *at; at++)
        *at = (char)(isalpha((unsigned char)*at) ? *at ^ ' ' : *at);
    return lstat(turned, &st) < 0 && errno == ENOENT;
}

static void remember(const char *path)
{
    if (known_paths.count >= MAX_KNOWN_PATHS)
        map_free(&known_paths);
    map_put(&known_paths, path, strlen(path), 0);
}

struct search {
    const char *folder;
    const char *wanted;
    bool is_listed;
    char in_other_case[NAME_MAX + 1];
};

static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    struct search *search = context;
    AUTO_FREE char *path = path_join(search->folder, entry->d_name);

    (void)folder;
    remember(path);
    if (str_eq(entry->d_name, search->wanted))
        search->is_listed = true;
    else if (strcasecmp(entry->d_name, search->wanted) == 0)
        memcpy(search->in_other_case, entry->d_name, strlen(entry->d_name) + 1);
    return 0;
}

/* Respells the last name of `path`, which exists, in place. Call with the lock held. */
static int correct_last_name(char *path)
{
    if (map_get(&known_paths, path, strlen(path)))
        return 0;
    if (!needs_its_case(path)) {
        AUTO_FREE char *folder = path_parent(path);
        struct search search = { .folder = folder, .wanted = path_base(path) };
        int result = folder_visit(AT_FDCWD, folder, visit_entry, &search);

        if (result < 0 || !(search.is_listed || search.in_other_case[0]))
            return -EACCES;
        if (!search.is_listed)
            memcpy(strrchr(path, '/') + 1, search.in_other_case, strlen(search.in_other_case));
    }
    remember(path);
    return 0;
}

/* FAT and exFAT drop the dots and spaces at the end of a name. Returns the new length, which is never more. */
static size_t correct_opened_by_name(char *name)
{
    size_t length = strlen(name), kept = length;

    while (kept > 1 && strchr(". ", name[kept - 1]))
        kept--;
    AUTO_FREE char *bare = xstrndup(name, kept);
    for (size_t i = 0; i < ARRAY_LEN(opened_by_name); i++)
        if (name_is(bare, opened_by_name[i]))
            return (size_t)(stpcpy(name, opened_by_name[i]) - name);
    return length;
}

static int correct_names(struct target *target, size_t start)
{
    AUTO_FREE char *names = xstrdup(target->path + start + 1);
    char *end = mempcpy(target->path, workspace, start);
    int result = 0;

    for (char *rest = names, *name; result == 0 && (name = strsep(&rest, "/"));) {
        *end = '/';
        stpcpy(end + 1, name);
        if (rest || target_exists(target))
            result = correct_last_name(target->path);
        else
            remember(target->path);
        end += 1 + correct_opened_by_name(end + 1);
    }
    return result;
}

int spelling_correct(struct target *target)
{
    size_t start = workspace ? strlen(workspace) : 0;
    int fd = target_exists(target) ? target->fd : target->parent;
    struct stat ours, theirs = target->st;

    if (!start || strncasecmp(target->path, workspace, start) != 0 || target->path[start] != '/')
        return 0;
    /* A recent folder is on a local filesystem. */
    if (exact_device && !target_exists(target) &&
        recent_folders_find(target->path, (size_t)(path_base(target->path) - 1 - target->path)))
        return 0;
    if (!target_exists(target) && fstat(fd, &theirs) < 0)
        return -errno;
    if (is_exact(fd, theirs.st_dev))
        return 0;
    if (!path_within(target->path, workspace)) {
        AUTO_FREE char *spelled = xstrndup(target->path, start);

        /* /home/me/PROJECT is the workspace /home/me/project only if that name leads there in any case. */
        if (lstat(workspace, &ours) < 0 || ours.st_dev != theirs.st_dev || needs_its_case(spelled))
            return 0;
    }
    AUTO_FREE char *asked = xstrdup(target->path);
    pthread_mutex_lock(&lock);
    int result = correct_names(target, start);
    pthread_mutex_unlock(&lock);
    if (result < 0)
        notice("%s is refused: its folder lists it in another spelling; use that one", asked);
    return result;
}

bool spelling_folder_folds_case(const char *path)
{
    struct stat st;

    if (stat(path, &st) < 0 || st.st_dev == exact_device)
        return false;
    AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || is_exact(fd, st.st_dev))
        return false;
    /* A folder whose ignore file a run has removed has no name to try, and goes by the others. */
    for (size_t i = 0; i < ARRAY_LEN(opened_by_name) && !has_seen_folding; i++) {
        AUTO_FREE char *name = xformat("%s%s", path, opened_by_name[i]);

        if (lstat(name, &st) == 0 && !needs_its_case(name))
            has_seen_folding = true;
    }
    return has_seen_folding;
}
