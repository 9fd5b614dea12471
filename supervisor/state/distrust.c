#include "state/distrust.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "proc/outside.h"
#include "state/store.h"

/* An entry is a symbolic link, which any thread can read in one call. Its text is the level's digit, then the path. */
#define STORE_KIND "markers-1"

#define SWEEP_ONE_IN 256
#define KEPT_SECONDS (30 * 24 * 3600)

/* With no writable home, the entries are in the first of these that will do. The user's id follows. */
static const char *const spare_starts[] = { "/var/tmp/.pegg-run-", "/tmp/.pegg-run-" };

struct entry {
    enum distrust level;
    char text[PATH_MAX];
};

/* In one case, since some filesystems find a name in any. */
static uint64_t hash_of(const char *text)
{
    AUTO_FREE char *lower = xstrdup(text);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return hash_bytes(lower, strlen(lower));
}

static char *spare_folder(const char *start)
{
    return xformat("%s%u-" STORE_KIND, start, geteuid());
}

/* Each pegg-run home has a store of its own there. */
static char *spare_store(const struct config *config, const char *folder)
{
    return xformat("%s/%" PRIx64, folder, hash_bytes(config->pegg_home, strlen(config->pegg_home)));
}

/* Another user could have taken the name. */
static bool is_ours(const char *folder)
{
    struct stat st;

    return lstat(folder, &st) == 0 && S_ISDIR(st.st_mode) && st.st_uid == geteuid();
}

static void list_stores(const struct config *config, struct strlist *into)
{
    strlist_take(into, store_folder(config, STORE_KIND));
    for (size_t i = 0; i < ARRAY_LEN(spare_starts); i++) {
        AUTO_FREE char *folder = spare_folder(spare_starts[i]);

        if (is_ours(folder))
            strlist_take(into, spare_store(config, folder));
    }
}

bool distrust_is_spare_store(const char *path)
{
    return STR_STARTS_ANY(path, spare_starts);
}

/* These two return an entry's name as a new string; the first NULL if the folder cannot be looked at. */
static char *link_by_folder(const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    struct identity folder;

    if (identity_at(AT_FDCWD, parent, &folder) < 0)
        return NULL;
    return xformat("%" PRIx64 "-%" PRIx32 "-%" PRIx64, folder.inode, folder.generation, hash_of(path_base(path)));
}

static char *link_by_path(const char *path)
{
    return xformat("path-%" PRIx64, hash_of(path));
}

static void load(int folder, const char *link, struct entry *ret)
{
    ssize_t length = readlinkat(folder, link, ret->text, sizeof(ret->text) - 1);
    bool is_absent = length < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES);

    if (length < 1)
        ret->text[0] = '\0';
    ret->text[length < 1 ? 1 : length] = '\0';
    ret->level = is_absent ? DISTRUST_NONE : ret->text[0] == '0' + DISTRUST_PLACED ? DISTRUST_PLACED : DISTRUST_VOID;
}

/* The strictest of the stores' entries. */
static void look_up(const struct config *config, const char *link, struct entry *ret)
{
    AUTO_STRLIST struct strlist stores = { 0 };
    struct entry entry;

    ret->level = DISTRUST_NONE;
    ret->text[0] = ret->text[1] = '\0';
    list_stores(config, &stores);
    for (size_t i = 0; i < stores.count; i++) {
        AUTO_FREE char *path = path_join(stores.items[i], link);

        load(AT_FDCWD, path, &entry);
        if (entry.level > ret->level)
            *ret = entry;
    }
}

static enum distrust level_at(const struct config *config, const char *link)
{
    struct entry entry;

    look_up(config, link, &entry);
    return entry.level;
}

enum distrust distrust_of(const struct config *config, const char *path)
{
    AUTO_FREE char *link = link_by_folder(path);

    return link ? level_at(config, link) : DISTRUST_VOID;
}

enum distrust distrust_last_at(const struct config *config, const char *path)
{
    AUTO_FREE char *link = link_by_path(path);

    return level_at(config, link);
}

/* An entry stays for a while after its folder has gone, since undo may bring that back. */
static int sweep_entry(void *context, int folder, const struct dirent *name)
{
    struct entry entry;
    struct stat st;

    (void)context;
    load(folder, name->d_name, &entry);
    AUTO_FREE char *parent = entry.text[1] == '/' ? path_parent(entry.text + 1) : NULL;
    if (parent && lstat(parent, &st) < 0 && errno == ENOENT &&
        fstatat(folder, name->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 && time(NULL) - st.st_mtime > KEPT_SECONDS)
        unlinkat(folder, name->d_name, 0);
    return 0;
}

struct job {
    const struct config *config;
    char *links[2];
    char *text;
};

static void job_free(struct job *job)
{
    free(job->links[0]);
    free(job->links[1]);
    free(job->text);
}

static int save_in(const char *store, const struct job *job)
{
    AUTO_FREE char *draft = xformat("%s/.%d-%" PRId64, store, gettid(), clock_ns(CLOCK_REALTIME));
    int result = folder_make_all(store, 0700);

    for (size_t i = 0; i < ARRAY_LEN(job->links) && result == 0; i++) {
        AUTO_FREE char *link = path_join(store, job->links[i]);

        if (symlink(job->text, draft) < 0 || rename(draft, link) < 0)
            result = -errno;
    }
    if (clock_ns(CLOCK_REALTIME) / NS_PER_MS % SWEEP_ONE_IN == 0)
        folder_visit(AT_FDCWD, store, sweep_entry, NULL);
    return result;
}

static int save(void *context)
{
    const struct job *job = context;
    AUTO_FREE char *store = store_folder(job->config, STORE_KIND);
    int result = save_in(store, job);

    for (size_t i = 0; store_lacks_home(result) && i < ARRAY_LEN(spare_starts); i++) {
        AUTO_FREE char *folder = spare_folder(spare_starts[i]);
        AUTO_FREE char *spare = spare_store(job->config, folder);

        mkdir(folder, 0700);
        if (is_ours(folder))
            result = save_in(spare, job);
    }
    return result;
}

static int erase(void *context)
{
    const struct job *job = context;
    AUTO_STRLIST struct strlist stores = { 0 };

    list_stores(job->config, &stores);
    for (size_t i = 0; i < stores.count * ARRAY_LEN(job->links); i++) {
        AUTO_FREE char *link =
            path_join(stores.items[i / ARRAY_LEN(job->links)], job->links[i % ARRAY_LEN(job->links)]);

        unlink(link);
    }
    return 0;
}

int distrust_add(const struct config *config, const char *path, const char *known_as, enum distrust level)
{
    AUTO(job_free) struct job job = { config, { link_by_folder(path), link_by_path(known_as) }, NULL };
    struct entry old;

    if (!job.links[0])
        return -ESTALE;
    look_up(config, job.links[0], &old);
    job.text = xformat("%d%s", level > old.level ? level : old.level, known_as);
    return str_eq(job.text, old.text) ? 0 : outside_call(save, &job);
}

void distrust_remove(const struct config *config, const char *path)
{
    AUTO(job_free) struct job job = { config, { link_by_folder(path), link_by_path(path) }, NULL };

    if (job.links[0] && level_at(config, job.links[0]))
        outside_call(erase, &job);
}

struct release {
    const struct config *config;
    int count;
};

/* Whether the entry `link` is about a file in the workspace, which the user may have moved since it was at `path`. */
static bool has_moved_here(const struct config *config, const char *link, const char *path)
{
    for (const char *tail = path; (tail = strchr(tail, '/')); tail++) {
        AUTO_FREE char *here = xformat("%s%s", config->workspace, tail);
        AUTO_FREE char *found = link_by_folder(here);

        if (found && str_eq(found, link))
            return true;
    }
    return false;
}

static int release_entry(void *context, int folder, const struct dirent *name)
{
    struct release *release = context;
    struct entry entry;

    load(folder, name->d_name, &entry);
    bool is_in_force = has_moved_here(release->config, name->d_name, entry.text + 1);

    if (!is_in_force && !path_within(entry.text + 1, release->config->workspace))
        return 0;
    release->count += is_in_force;
    return or_errno(unlinkat(folder, name->d_name, 0));
}

int distrust_release(const struct config *config)
{
    AUTO_STRLIST struct strlist stores = { 0 };
    struct release release = { config, 0 };

    list_stores(config, &stores);
    for (size_t i = 0; i < stores.count; i++) {
        int result = folder_visit(AT_FDCWD, stores.items[i], release_entry, &release);

        if (result < 0 && result != -ENOENT && result != -ENOTDIR)
            return result;
    }
    return release.count;
}
