#include "ignore/markers.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/glob.h"
#include "common/map.h"
#include "common/path.h"
#include "places/git_repo.h"
#include "state/distrust.h"
#include "state/stamp.h"
#include "state/store.h"

#define MAX_CACHED 4096
#define VENV_MARKER "pyvenv.cfg"

/* The first that a folder has decides. */
static const struct {
    const char *name;
    enum ignored_kind kind;
} marker_files[] = {
    { VENV_MARKER, IGNORED_DEPENDENCY },
    { "CACHEDIR.TAG", IGNORED_OUTPUT },
};

static const char *const venv_parts[] = { "bin", "include", "lib", "lib64", VENV_MARKER };

struct markers {
    const struct config *config;
    struct git_repo *repo;
    pthread_mutex_t lock;
    struct map sightings; /* A folder's path, to its struct sighting. */
    struct map kept;      /* A struct folder_id, to the kind that the folder had. */
    struct map lost;      /* A path, to the struct folder_id that it was in. */
    atomic_bool has_kept;
};

struct sighting {
    struct stamp parent;
    bool has_build_file;
};

struct folder_id {
    uint64_t inode, generation;
};

struct markers *markers_open(const struct config *config, struct git_repo *repo)
{
    struct markers *markers = xcalloc(1, sizeof(*markers));

    markers->config = config;
    markers->repo = repo;
    pthread_mutex_init(&markers->lock, NULL);
    return markers;
}

void markers_free(struct markers *markers)
{
    map_free(&markers->sightings);
    map_free(&markers->kept);
    map_free(&markers->lost);
    pthread_mutex_destroy(&markers->lock);
    free(markers);
}

/* Where what is supposed to be at `path` is now, as a new string. */
static char *on_disk(const char *path, const struct supposed *supposed)
{
    return supposed->moved_to && path_within(path, supposed->moved_to)
               ? xformat("%s%s", supposed->moved_from, path + strlen(supposed->moved_to))
               : xstrdup(path);
}

/* The name of the supposed new file, if that is in `folder`. */
static const char *new_name_in(const char *folder, const struct supposed *supposed)
{
    const char *name = supposed->new_file ? path_below(supposed->new_file, folder) : NULL;

    return name && !strchr(name, '/') ? name : NULL;
}

static bool is_build_file(const struct plain_name *row, const char *name)
{
    size_t count = 0;

    while (count < ARRAY_LEN(row->build_files) && row->build_files[count])
        count++;
    return glob_in(name, row->build_files, count, GLOB_PLAIN);
}

struct search {
    const struct config *config;
    const char *folder;
    const struct plain_name *row;
};

static int find_build_file(void *context, int folder, const struct dirent *entry)
{
    const struct search *search = context;
    AUTO_FREE char *path = is_build_file(search->row, entry->d_name) ? path_join(search->folder, entry->d_name) : NULL;

    (void)folder;
    return path && !distrust_of(search->config, path);
}

/* While a folder's stamp is unchanged, no name has come or gone in it. */
static bool has_build_file(struct markers *markers, const char *parent, const struct plain_name *row)
{
    AUTO_FREE char *key = path_join(parent, row->name);
    struct sighting now = { .parent = stamp_of(parent) };

    pthread_mutex_lock(&markers->lock);
    const struct sighting *seen = map_get(&markers->sightings, key, strlen(key));
    bool is_current = seen && stamp_is_unchanged(seen->parent, now.parent);
    now.has_build_file = is_current && seen->has_build_file;
    pthread_mutex_unlock(&markers->lock);
    if (is_current)
        return now.has_build_file;

    int found = folder_visit(AT_FDCWD, parent, find_build_file, &(struct search){ markers->config, parent, row });
    now.has_build_file = found > 0;
    now.parent.racy |= found < 0;
    LOCK_SCOPE(&markers->lock);
    if (markers->sightings.count >= MAX_CACHED)
        map_free(&markers->sightings);
    *(struct sighting *)map_put(&markers->sightings, key, strlen(key), sizeof(now)) = now;
    return now.has_build_file;
}

static enum ignored_kind by_build_file(struct markers *markers, const char *path, const struct supposed *supposed)
{
    for (const struct plain_name *row = output_plain_names; row < output_plain_names + output_plain_name_count; row++) {
        if (!str_eq(path_base(path), row->name))
            continue;
        AUTO_FREE char *parent = path_parent(path);
        AUTO_FREE char *present = on_disk(parent, supposed);
        const char *new_name = new_name_in(parent, supposed);

        if ((new_name && is_build_file(row, new_name) && !distrust_of(markers->config, supposed->new_file)) ||
            has_build_file(markers, present, row))
            return row->kind;
    }
    return IGNORED_PRIVATE;
}

/* A marker that is not there is void. */
static enum distrust judge_marker(struct markers *markers, const char *folder, const char *name,
                                  const struct supposed *supposed)
{
    const char *new_name = new_name_in(folder, supposed);
    AUTO_FREE char *marker = path_join(folder, name);
    AUTO_FREE char *present = on_disk(marker, supposed);
    struct stat st;

    if (new_name && strcasecmp(new_name, name) == 0)
        return DISTRUST_NONE;
    if (lstat(present, &st) < 0 || !S_ISREG(st.st_mode) || git_repo_tracks(markers->repo, marker))
        return DISTRUST_VOID;
    return distrust_of(markers->config, present);
}

static enum ignored_kind by_marker(struct markers *markers, const char *path, const struct supposed *supposed)
{
    for (size_t i = 0; i < ARRAY_LEN(marker_files); i++)
        if (judge_marker(markers, path, marker_files[i].name, supposed) == DISTRUST_NONE)
            return marker_files[i].kind;
    return IGNORED_PRIVATE;
}

static bool folder_id_of(const char *path, struct folder_id *ret)
{
    struct identity folder;

    if (identity_at(AT_FDCWD, path, &folder) < 0 || !folder.is_folder)
        return false;
    *ret = (struct folder_id){ folder.inode, folder.generation };
    return true;
}

static enum ignored_kind kept_kind(struct markers *markers, const char *path, const struct supposed *supposed)
{
    AUTO_FREE char *present = markers->has_kept ? on_disk(path, supposed) : NULL;
    struct folder_id id;

    if (!present || !folder_id_of(present, &id))
        return IGNORED_PRIVATE;
    LOCK_SCOPE(&markers->lock);
    const enum ignored_kind *kind = map_get(&markers->kept, &id, sizeof(id));
    return kind ? *kind : IGNORED_PRIVATE;
}

bool markers_is_part_of_venv(struct markers *markers, const char *path, const struct supposed *supposed)
{
    AUTO_FREE char *folder = STR_IN(path_base(path), venv_parts) ? path_parent(path) : NULL;

    return folder && (judge_marker(markers, folder, VENV_MARKER, supposed) != DISTRUST_VOID ||
                      kept_kind(markers, path, supposed) == IGNORED_DEPENDENCY);
}

enum ignored_kind markers_kind_of(struct markers *markers, const char *path, const struct supposed *supposed)
{
    if (markers_is_part_of_venv(markers, path, supposed))
        return IGNORED_DEPENDENCY;
    return by_build_file(markers, path, supposed)
               ?: ignored_kind_later(by_marker(markers, path, supposed), kept_kind(markers, path, supposed));
}

/* In any case, since some filesystems find a name in any. */
bool markers_has_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(marker_files); i++)
        if (strcasecmp(name, marker_files[i].name) == 0)
            return true;
    return false;
}

bool markers_may_vouch(const char *name)
{
    for (size_t i = 0; i < output_plain_name_count; i++)
        if (is_build_file(&output_plain_names[i], name))
            return true;
    return markers_has_name(name);
}

void markers_find_folders(const char *path, struct strlist *into)
{
    const char *name = path_base(path);

    if (markers_has_name(name))
        strlist_take(into, path_parent(path));
    for (size_t i = 0; i < ARRAY_LEN(venv_parts) && strcasecmp(name, VENV_MARKER) == 0; i++)
        strlist_take(into, xformat("%.*s%s", (int)(name - path), path, venv_parts[i]));
    for (size_t i = 0; i < output_plain_name_count; i++)
        if (is_build_file(&output_plain_names[i], name))
            strlist_take(into, xformat("%.*s%s", (int)(name - path), path, output_plain_names[i].name));
}

static bool parent_id_of(const char *path, struct folder_id *ret)
{
    AUTO_FREE char *parent = path_parent(path);

    return folder_id_of(parent, ret);
}

bool markers_has_lost(struct markers *markers, const char *path)
{
    struct folder_id id;

    if (!parent_id_of(path, &id))
        return false;
    LOCK_SCOPE(&markers->lock);
    const struct folder_id *was = map_get(&markers->lost, path, strlen(path));
    return was && was->inode == id.inode && was->generation == id.generation;
}

void markers_will_lose(struct markers *markers, const char *path)
{
    AUTO_STRLIST struct strlist folders = { 0 };
    struct folder_id id;
    struct stat st;

    markers_find_folders(path, &folders);
    if (folders.count && lstat(path, &st) == 0 && S_ISREG(st.st_mode) && parent_id_of(path, &id)) {
        LOCK_SCOPE(&markers->lock);
        *(struct folder_id *)map_put(&markers->lost, path, strlen(path), sizeof(id)) = id;
    }
    for (size_t i = 0; i < folders.count; i++) {
        enum ignored_kind kind = folder_id_of(folders.items[i], &id)
                                     ? markers_kind_of(markers, folders.items[i], &(struct supposed){ 0 })
                                     : IGNORED_PRIVATE;

        if (!kind)
            continue;
        LOCK_SCOPE(&markers->lock);
        *(enum ignored_kind *)map_put(&markers->kept, &id, sizeof(id), sizeof(kind)) = kind;
        markers->has_kept = true;
    }
}

bool markers_is_binary(const struct target *target)
{
    Elf32_Ehdr header; /* As far as e_type, the 64-bit one is the same. */

    if (!target_exists(target) || !S_ISREG(target->st.st_mode))
        return false;
    AUTO_CLOSE int fd = fd_reopen(target->fd, O_RDONLY | O_NONBLOCK);
    if (fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    /* A core dump is an ELF file too, and holds whatever its process knew. */
    return header.e_type == ET_EXEC || header.e_type == ET_DYN || header.e_type == ET_REL;
}
