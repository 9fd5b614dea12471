#include "places/git_tracked.h"

#include <fcntl.h>
#include <pthread.h>

#include "common/map.h"
#include "common/path.h"
#include "git/blob.h"
#include "git/folder.h"
#include "git/index.h"
#include "state/recent_folders.h"

#define CACHED_INDEXES 8
#define READ_SIZE (32 * 1024)

/* Each forged index is one guess at a hidden file's content, and a run gets this many for each file. */
#define MAX_WRONG_IDS 8

struct file_id {
    dev_t device;
    ino_t inode;
};

/* No write leaves all of this as it was. */
struct file_version {
    struct file_id id;
    off_t size;
    struct timespec modified;
    struct timespec changed;
};

struct cached_index {
    struct file_version version;
    enum git_hash hash;
    struct git_index index; /* Empty if it could not be read. */
    uint64_t last_used;
};

struct known_content {
    struct file_version version;
    uint64_t ids[GIT_HASH_COUNT][GIT_FORM_COUNT]; /* 0 until computed. */
    uint64_t last_wrong_id;
    unsigned wrong_ids;
};

struct git_tracked {
    const char *ceiling;
    pthread_mutex_t lock;
    struct cached_index indexes[CACHED_INDEXES];
    uint64_t uses;
    struct map contents; /* struct file_id to struct known_content. */
    char *kept_top;
    char *kept_git_folder;
};

/* What the index of the nearest repository says of one path. */
struct lookup {
    bool is_file;
    bool is_folder;
    uint64_t id;
    enum git_hash hash;
};

struct git_tracked *git_tracked_open(const char *ceiling)
{
    struct git_tracked *tracked = xcalloc(1, sizeof(*tracked));

    tracked->ceiling = ceiling;
    pthread_mutex_init(&tracked->lock, NULL);
    return tracked;
}

void git_tracked_free(struct git_tracked *tracked)
{
    for (size_t i = 0; i < CACHED_INDEXES; i++)
        git_index_free(&tracked->indexes[i].index);
    map_free(&tracked->contents);
    free(tracked->kept_top);
    free(tracked->kept_git_folder);
    pthread_mutex_destroy(&tracked->lock);
    free(tracked);
}

static struct file_version version_of(const struct stat *st)
{
    return (struct file_version){ { st->st_dev, st->st_ino }, st->st_size, st->st_mtim, st->st_ctim };
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool is_version(const struct file_version *version, const struct stat *st)
{
    return version->id.device == st->st_dev && version->id.inode == st->st_ino && version->size == st->st_size &&
           same_time(version->modified, st->st_mtim) && same_time(version->changed, st->st_ctim);
}

static FILE *open_in_git_folder(const char *name, void *git_folder)
{
    AUTO_FREE char *path = path_join(git_folder, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat st;
    FILE *file = fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? fdopen(fd, "r") : NULL;

    if (file)
        fd_take(&fd);
    return file;
}

static void load_index(char *git_folder, struct cached_index *slot)
{
    struct git_index_source source = { .open_shared = open_in_git_folder, .context = git_folder };
    char buffer[READ_SIZE];
    struct stat st;

    git_index_free(&slot->index);
    slot->version = (struct file_version){ 0 };
    source.file = open_in_git_folder("index", git_folder);
    if (!source.file)
        return;
    setvbuf(source.file, buffer, _IOFBF, sizeof(buffer));
    if (fstat(fileno(source.file), &st) == 0) {
        slot->version = version_of(&st);
        slot->hash = git_hash_of(git_folder);
        source.id_size = git_hash_sizes[slot->hash];
        git_index_read(&source, &slot->index);
    }
    fclose(source.file);
}

/* Call with the lock held. */
static const struct cached_index *index_for(struct git_tracked *tracked, char *git_folder, const struct stat *st)
{
    struct cached_index *slot = &tracked->indexes[0];

    for (size_t i = 1; i < CACHED_INDEXES && !is_version(&slot->version, st); i++) {
        struct cached_index *other = &tracked->indexes[i];

        if (is_version(&other->version, st) || other->last_used < slot->last_used)
            slot = other;
    }
    if (!is_version(&slot->version, st))
        load_index(git_folder, slot);
    slot->last_used = ++tracked->uses;
    return slot;
}

static char *kept_git_folder(struct git_tracked *tracked, const char *top)
{
    LOCK_SCOPE(&tracked->lock);
    char *git_folder = tracked->kept_top && str_eq(tracked->kept_top, top) ? xstrdup(tracked->kept_git_folder) : NULL;
    return git_folder;
}

/* The git folder of the nearest working tree above `path`, and what `path` is called in it. */
static char *nearest_git_folder(struct git_tracked *tracked, const char *path, const char **ret_relative)
{
    struct recent_folder *recent = recent_folders_find(path, (size_t)(path_base(path) - 1 - path));

    if (recent && recent->git_folder) {
        *ret_relative = path + recent->tree_length + 1;
        return xstrdup(recent->git_folder);
    }
    AUTO_FREE char *top = xstrdup(path);
    for (char *slash; !(tracked->ceiling && str_eq(top, tracked->ceiling)) && (slash = strrchr(top, '/')) > top;) {
        *slash = '\0';
        *ret_relative = path + (slash - top) + 1;

        char *git_folder = git_folder_of_tree(top);
        /* Where a pointer leads can change unwatched. */
        if (recent && git_folder && str_eq(path_below(git_folder, top) ?: "", ".git")) {
            recent->git_folder = xstrdup(git_folder);
            recent->tree_length = strlen(top);
        }
        if (git_folder || (git_folder = kept_git_folder(tracked, top)))
            return git_folder;
    }
    return NULL;
}

static struct lookup look_up(struct git_tracked *tracked, const char *path)
{
    const char *relative;
    AUTO_FREE char *git_folder = nearest_git_folder(tracked, path, &relative);
    AUTO_FREE char *index_path = git_folder ? path_join(git_folder, "index") : NULL;
    struct lookup found = { 0 };
    struct stat st;

    if (!index_path || lstat(index_path, &st) < 0 || !S_ISREG(st.st_mode))
        return found;

    LOCK_SCOPE(&tracked->lock);
    const struct cached_index *cached = index_for(tracked, git_folder, &st);
    found.is_file = git_index_has_file(&cached->index, relative, &found.id);
    found.is_folder = git_index_has_folder(&cached->index, relative);
    found.hash = cached->hash;
    return found;
}

bool git_tracked_has_file(struct git_tracked *tracked, const char *path)
{
    return look_up(tracked, path).is_file;
}

bool git_tracked_has_folder(struct git_tracked *tracked, const char *path)
{
    return look_up(tracked, path).is_folder;
}

/* Call with the lock held. The count of wrong ids outlasts changes to the file, which the sandbox may be able to cause.
 */
static struct known_content *known_content(struct git_tracked *tracked, const struct stat *st)
{
    struct file_version version = version_of(st);
    struct known_content *known = map_put(&tracked->contents, &version.id, sizeof(version.id), sizeof(*known));

    if (!is_version(&known->version, st))
        *known = (struct known_content){ .version = version, .wrong_ids = known->wrong_ids };
    return known;
}

/* 0 if it cannot be had. */
static uint64_t id_of_content(struct git_tracked *tracked, const struct target *target, enum git_hash hash,
                              enum git_form form)
{
    uint8_t whole[GIT_HASH_MAX_SIZE];
    struct stat after;

    pthread_mutex_lock(&tracked->lock);
    uint64_t id = known_content(tracked, &target->st)->ids[hash][form];
    pthread_mutex_unlock(&tracked->lock);
    if (id)
        return id;

    struct file_version before = version_of(&target->st);
    if (git_blob_id(target->fd, &target->st, hash, form, whole) < 0 || fstat(target->fd, &after) < 0 ||
        !is_version(&before, &after))
        return 0;
    pthread_mutex_lock(&tracked->lock);
    id = known_content(tracked, &target->st)->ids[hash][form] = git_id_prefix(whole);
    pthread_mutex_unlock(&tracked->lock);
    return id;
}

bool git_tracked_has_content(struct git_tracked *tracked, const struct target *target)
{
    if (!target_exists(target) || !(S_ISREG(target->st.st_mode) || S_ISLNK(target->st.st_mode)))
        return false;

    struct lookup found = look_up(tracked, target->path);
    if (!found.is_file)
        return false;
    bool is_right = false;
    for (enum git_form form = 0; form < GIT_FORM_COUNT && !is_right; form++)
        is_right = found.id && id_of_content(tracked, target, found.hash, form) == found.id;

    LOCK_SCOPE(&tracked->lock);
    struct known_content *known = known_content(tracked, &target->st);
    bool matches = is_right && known->wrong_ids < MAX_WRONG_IDS;
    if (!is_right && known->last_wrong_id != found.id) {
        known->last_wrong_id = found.id;
        known->wrong_ids += known->wrong_ids < MAX_WRONG_IDS;
    }
    return matches;
}

void git_tracked_keep_tree(struct git_tracked *tracked, const char *top)
{
    char *git_folder = git_folder_of_tree(top);

    if (!git_folder)
        return;
    LOCK_SCOPE(&tracked->lock);
    free(tracked->kept_top);
    free(tracked->kept_git_folder);
    tracked->kept_top = xstrdup(top);
    tracked->kept_git_folder = git_folder;
}

/* Reads the index of `git_folder` for its digest, or 0. */
static uint64_t read_through(char *git_folder, struct git_index_source source)
{
    uint64_t digest = 0;

    source.file = open_in_git_folder("index", git_folder);
    source.id_size = git_hash_sizes[git_hash_of(git_folder)];
    source.open_shared = open_in_git_folder;
    source.context = git_folder;
    if (source.file) {
        digest = git_index_digest(&source);
        fclose(source.file);
    }
    return digest;
}

void git_tracked_visit(char *git_folder, void (*visit)(const char *name, bool is_submodule, void *context),
                       void *context)
{
    read_through(git_folder, (struct git_index_source){ .visit = visit, .visit_context = context });
}

uint64_t git_tracked_digest(const char *path)
{
    const char *name = path_base(path);

    if (!str_eq(name, "index") || !git_folder_is(path, (size_t)(name - 1 - path)))
        return 0;
    AUTO_FREE char *git_folder = path_parent(path);
    return read_through(git_folder, (struct git_index_source){ 0 });
}
