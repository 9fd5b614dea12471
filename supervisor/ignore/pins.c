#include "ignore/pins.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "proc/outside.h"
#include "state/store.h"

#define PIN_MAX_BYTES (2 * PIN_MAX_VERSIONS * IGNORE_FILE_MAX_BYTES)
/* Below this many entries a pin outlives its path, since the user may only have moved the project. */
#define SWEEP_ABOVE 64
#define LISTED_MAX_BYTES 16384 /* A larger folder would slow the start. */

struct pins {
    char *folder;
    pthread_mutex_t lock;
    int in_use;         /* The folder, in which this run marks the token of each file that it changes. */
    struct map changed; /* The paths of those files. */
    struct stamp listed;
    struct map numbers; /* With which the folder's names began then: a path's token, or a folder's inode. */
};

static int note_number(void *numbers, int folder, const struct dirent *entry)
{
    (void)folder;
    map_put(numbers, &(uint64_t){ strtoull(entry->d_name, NULL, 16) }, sizeof(uint64_t), 0);
    return 0;
}

struct pins *pins_open(const struct config *config)
{
    struct pins *pins = xcalloc(1, sizeof(*pins));

    pins->folder = store_folder(config, "pins");
    pins->in_use = -1;
    pins->listed = stamp_of(pins->folder);
    pins->listed.racy |= pins->listed.inode && (pins->listed.size > LISTED_MAX_BYTES ||
                                                folder_visit(AT_FDCWD, pins->folder, note_number, &pins->numbers) < 0);
    pthread_mutex_init(&pins->lock, NULL);
    return pins;
}

void pins_free(struct pins *pins)
{
    fd_close(&pins->in_use);
    map_free(&pins->changed);
    map_free(&pins->numbers);
    pthread_mutex_destroy(&pins->lock);
    free(pins->folder);
    free(pins);
}

/* Like git, takes a .gitignore that is a link or a device for an empty one. A .peggignore must not fail so quietly. */
static int read_ignore_file(const char *path, struct buf *into)
{
    struct stat st;

    buf_free(into);
    if (lstat(path, &st) < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
    if (!S_ISREG(st.st_mode))
        return str_ends(path, "/.gitignore") ? 0 : -EINVAL;
    int result = file_read_at(AT_FDCWD, path, O_NOFOLLOW, IGNORE_FILE_MAX_BYTES, into);
    return result == -ENOENT ? 0 : result;
}

/* Two paths can be made to share a token, so a pin counts only for the path that is written in it. */
static uint64_t token_of(const char *path)
{
    return hash_bytes(path, strlen(path));
}

/* A pin is stored under its file's path, with a link under its folder's identity that finds it after a move. */
struct pin_names {
    char by_path[24];
    char by_folder[56]; /* Empty if the folder is gone. */
};

static struct pin_names names_of(const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    struct pin_names names = { 0 };
    struct identity folder;

    snprintf(names.by_path, sizeof(names.by_path), "%016" PRIx64, token_of(path));
    if (identity_at(AT_FDCWD, parent, &folder) == 0)
        snprintf(names.by_folder, sizeof(names.by_folder), "%" PRIx64 "-%" PRIx32 "%s", folder.inode, folder.generation,
                 path_base(path));
    return names;
}

static int open_folder(const char *folder)
{
    return or_errno(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Each open has a lock of its own, so this keeps out our other threads too. */
static int open_locked(const char *folder)
{
    AUTO_CLOSE int fd = open_folder(folder);
    int result = fd < 0 ? fd : store_lock(fd);

    return result < 0 ? result : fd_take(&fd);
}

static int load(int folder, const char *name, struct pin *ret)
{
    AUTO_BUF struct buf text = { 0 };
    int result = file_read_at(folder, name, 0, PIN_MAX_BYTES, &text);

    return result < 0 ? result : pin_parse(&text, ret);
}

/* -EEXIST if the name that the pin of `path` would have is another path's. */
static int load_by_path(int folder, const char *path, const struct pin_names *names, struct pin *ret)
{
    int result = load(folder, names->by_path, ret);

    if (result < 0 || str_eq(ret->path, path))
        return result;
    pin_free(ret);
    return -EEXIST;
}

static bool is_name_taken(int folder, const char *path, const struct pin_names *names)
{
    AUTO(pin_free) struct pin pin = { 0 };
    int result = load_by_path(folder, path, names, &pin);

    return result < 0 && result != -ENOENT;
}

static int save(int folder, const struct pin *pin)
{
    AUTO_BUF struct buf text = { 0 };
    struct pin_names names = names_of(pin->path);
    static atomic_bool cleared;

    if (is_name_taken(folder, pin->path, &names))
        return -EEXIST;
    if (!atomic_exchange(&cleared, true))
        folder_clear_leftovers(folder);
    pin_format(pin, &text);
    /* The user's patterns must be on the disk before their only other copy changes. */
    int result = file_replace_at(folder, names.by_path, 0600, text.data, text.length, pin->versions[0].length > 0);
    if (result < 0 || !names.by_folder[0])
        return result;
    unlinkat(folder, names.by_folder, 0);
    return or_errno(symlinkat(names.by_path, folder, names.by_folder));
}

static void discard(int folder, const char *path)
{
    struct pin_names names = names_of(path);

    if (!is_name_taken(folder, path, &names))
        unlinkat(folder, names.by_path, 0);
    unlinkat(folder, names.by_folder, 0);
}

/*
 * Reads the file and the pin that is in force for it, if any. On the way it finishes a pin whose runs have all ended or
 * been killed, and discards one that the user's edit has ended or that adds nothing.
 */
static int settle(int folder, const char *path, struct buf *content, struct pin *pin)
{
    struct pin_names names = names_of(path);
    int result = load_by_path(folder, path, &names, pin);

    if (result == -ENOENT || result == -EEXIST)
        result = load(folder, names.by_folder, pin);
    if (result < 0 && result != -ENOENT)
        return result;
    /* Another run may have opened the file before it had this name. */
    bool can_finish = pin->count && !pin->is_finished && !store_is_in_use(folder, token_of(path), true) &&
                      store_find_writers(path, O_NOFOLLOW) != WRITERS_SOME;
    if ((result = read_ignore_file(path, content)) < 0 || !pin->count)
        return result;

    bool has_moved = !str_eq(pin->path, path);
    free(pin->path);
    pin->path = xstrdup(path);
    bool has_just_finished = can_finish || (pin->is_finished && pin->is_format_1 && pin_was_left(pin, content));
    if (has_just_finished)
        pin_finish(pin, content);
    /* Where the state is read-only these fail, and the same is worked out again next time. */
    if (pin->is_finished && (!pin_was_left(pin, content) || !pin_differs(pin, content))) {
        discard(folder, path);
        pin_free(pin);
    } else if (has_just_finished || has_moved) {
        save(folder, pin);
    }
    return 0;
}

struct job {
    struct pins *pins;
    const char *path;
    struct buf *content;
    struct pin *pin;
};

static int read_pinned(void *context)
{
    const struct job *job = context;
    AUTO_CLOSE int folder = open_locked(job->pins->folder);

    return folder < 0 ? folder : settle(folder, job->path, job->content, job->pin);
}

static bool has_entry(const struct pins *pins, const char *name)
{
    AUTO_FREE char *path = path_join(pins->folder, name);

    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0;
}

/* Landlock does not bound access(), so the usual answer takes no help from outside. */
bool pins_has(const struct pins *pins, const char *path, uint64_t folder)
{
    if (folder && !map_get(&pins->numbers, &folder, sizeof(folder)) &&
        !map_get(&pins->numbers, &(uint64_t){ token_of(path) }, sizeof(uint64_t)) &&
        stamp_is_unchanged(pins->listed, stamp_of(pins->folder)))
        return false;
    struct pin_names names = names_of(path);

    return has_entry(pins, names.by_path) || (names.by_folder[0] && has_entry(pins, names.by_folder));
}

int pins_read(struct pins *pins, const char *path, struct buf *ret_content, struct pin *ret_pin)
{
    /* In this order, because a pin is in place before its file changes. */
    int result = read_ignore_file(path, ret_content);

    if (result < 0 || !pins_has(pins, path, 0))
        return result;
    return outside_call(read_pinned, &(struct job){ pins, path, ret_content, ret_pin });
}

static int add_if_bare(void *context, int folder, const struct dirent *entry)
{
    AUTO(pin_free) struct pin pin = { 0 };

    if (entry->d_type != DT_REG || entry->d_name[0] == '.')
        return 0;
    int result = load(folder, entry->d_name, &pin);
    /* A run that is still at the file may be about to remove it. */
    if (result == 0 && (!pin.is_finished || faccessat(AT_FDCWD, pin.path, F_OK, AT_SYMLINK_NOFOLLOW) < 0))
        strlist_take(context, path_parent(pin.path));
    return result == -ENOENT ? 0 : result;
}

struct search {
    const struct pins *pins;
    struct strlist *found;
};

static int find_bare(void *context)
{
    const struct search *search = context;
    AUTO_CLOSE int folder = open_folder(search->pins->folder);

    return folder < 0 ? folder : folder_visit(folder, ".", add_if_bare, search->found);
}

int pins_find_bare_folders(const struct pins *pins, struct stamp *seen, struct strlist *ret)
{
    AUTO_FREE char *folder = xformat("%s/", pins->folder);
    struct stamp now = stamp_of(folder);

    if (stamp_is_absent(now) || stamp_is_unchanged(*seen, now))
        return 0;
    int result = now.racy ? -EAGAIN : outside_call(find_bare, &(struct search){ pins, ret });
    if (result == 0)
        *seen = now;
    return result;
}

static int mark_in_use(struct pins *pins, const char *path)
{
    LOCK_SCOPE(&pins->lock);
    if (pins->in_use < 0)
        pins->in_use = open_folder(pins->folder);
    int result = pins->in_use < 0 ? pins->in_use : store_mark_in_use(pins->in_use, token_of(path));
    map_put(&pins->changed, path, strlen(path), 0);
    return result;
}

static int keep(void *context)
{
    const struct job *job = context;
    AUTO(pin_free) struct pin pin = { 0 };
    AUTO_BUF struct buf content = { 0 };
    int result = folder_make_all(job->pins->folder, 0700);
    AUTO_CLOSE int folder = result < 0 ? result : open_locked(job->pins->folder);

    if (folder < 0)
        return folder;
    if ((result = settle(folder, job->path, &content, &pin)) < 0 || (result = mark_in_use(job->pins, job->path)) < 0)
        return result;
    if (!pin.path)
        pin.path = xstrdup(job->path);
    pin.is_finished = false;
    buf_free(&pin.left);
    pin_add(&pin, &content);
    return save(folder, &pin);
}

int pins_keep(struct pins *pins, const char *path)
{
    return outside_call(keep, &(struct job){ .pins = pins, .path = path });
}

static int count_entry(void *context, int folder, const struct dirent *entry)
{
    (void)folder;
    (void)entry;
    return ++*(size_t *)context > SWEEP_ABOVE;
}

/* Removes a pin whose folder is gone, a link that leads nowhere, or what a killed run was writing. */
static int sweep_entry(void *context, int folder, const struct dirent *entry)
{
    AUTO(pin_free) struct pin pin = { 0 };
    int result = load(folder, entry->d_name, &pin);
    bool is_stale = result == -ENOENT || entry->d_name[0] == '.';

    (void)context;
    if (result == 0) {
        AUTO_FREE char *parent = path_parent(pin.path);

        is_stale |= access(parent, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
        is_stale |= entry->d_type == DT_LNK && !str_eq(entry->d_name, names_of(pin.path).by_folder);
    }
    if (is_stale)
        unlinkat(folder, entry->d_name, 0);
    return 0;
}

void pins_finish(struct pins *pins)
{
    pthread_mutex_lock(&pins->lock);
    struct map changed = pins->changed;
    pins->changed = (struct map){ 0 };
    fd_close(&pins->in_use);
    pthread_mutex_unlock(&pins->lock);

    AUTO_CLOSE int folder = changed.count ? open_locked(pins->folder) : -1;
    size_t entries = 0;

    for (struct map_cursor cursor = { 0 }; folder >= 0 && map_next(&changed, &cursor);) {
        AUTO(pin_free) struct pin pin = { 0 };
        AUTO_BUF struct buf content = { 0 };

        settle(folder, cursor.key, &content, &pin);
    }
    map_free(&changed);
    if (folder >= 0 && folder_visit(folder, ".", count_entry, &entries) > 0)
        folder_visit(folder, ".", sweep_entry, NULL);
}

struct release {
    const char *workspace;
    int count;
};

static int release_entry(void *context, int folder, const struct dirent *entry)
{
    struct release *release = context;
    AUTO(pin_free) struct pin pin = { 0 };

    if (entry->d_type != DT_REG)
        return 0;
    /* A damaged pin hides everything below its file, and this is the user's way out. */
    int result = load(folder, entry->d_name, &pin);
    if (result != -EBADMSG && (result < 0 || !path_within(pin.path, release->workspace)))
        return 0;
    release->count++;
    return or_errno(unlinkat(folder, entry->d_name, 0));
}

int pins_release(const struct config *config)
{
    AUTO_FREE char *path = store_folder(config, "pins");
    AUTO_CLOSE int folder = open_locked(path);
    struct release release = { .workspace = config->workspace };

    if (folder < 0)
        return folder == -ENOENT || folder == -ENOTDIR ? 0 : folder;
    int result = folder_visit(folder, ".", release_entry, &release);
    return result < 0 ? result : release.count;
}
