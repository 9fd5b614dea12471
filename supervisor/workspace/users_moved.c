#include "workspace/users_moved.h"

#include <fcntl.h>

#include "common/path.h"

/* A file's latest move, which may have failed. */
struct move {
    uint64_t new_name;    /* Hashed. */
    size_t suffix_length; /* 0 unless that is the old name and a suffix. */
};

static uint64_t hash_name(const struct target *target)
{
    const char *name = path_base(target->path);

    return hash_bytes(name, strlen(name));
}

void users_moved_add(struct workspace *workspace, const struct identity *file, const struct target *from,
                     const struct target *to)
{
    const uint64_t key[] = { file->inode, file->birth };
    const char *suffix = str_starts(to->path, from->path) ? to->path + strlen(from->path) : "";

    workspace->has_moved_users = true;
    pthread_mutex_lock(&workspace->lock);
    *(struct move *)map_put(&workspace->users_moved, key, sizeof(key), sizeof(struct move)) =
        (struct move){ hash_name(to), strchr(suffix, '/') ? 0 : strlen(suffix) };
    pthread_mutex_unlock(&workspace->lock);
}

static bool find(struct workspace *workspace, const struct identity *file, struct move *ret)
{
    const uint64_t key[] = { file->inode, file->birth };

    pthread_mutex_lock(&workspace->lock);
    const struct move *move = map_get(&workspace->users_moved, key, sizeof(key));
    if (move)
        *ret = *move;
    pthread_mutex_unlock(&workspace->lock);
    return move != NULL;
}

bool users_moved_has(struct workspace *workspace, const struct identity *file)
{
    return find(workspace, file, &(struct move){ 0 });
}

static bool is_lone_file(const struct stat *st)
{
    return S_ISREG(st->st_mode) && st->st_nlink == 1;
}

bool users_moved_is_backup(struct workspace *workspace, const struct target *target, struct identity *ret_successor)
{
    struct identity file;
    struct move move;
    struct stat st;

    if (!workspace->has_moved_users || !target_exists(target) || !is_lone_file(&target->st) ||
        identity_at(target->fd, "", &file) < 0 || !find(workspace, &file, &move) || !move.suffix_length ||
        move.new_name != hash_name(target))
        return false;
    AUTO_FREE char *old = xstrndup(target->path, strlen(target->path) - move.suffix_length);
    AUTO_CLOSE int successor = open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (successor < 0 || fstat(successor, &st) < 0 || !is_lone_file(&st) ||
        identity_at(successor, "", ret_successor) < 0)
        return false;
    struct made_facts made = made_get(workspace->made, successor, st.st_ino);

    return made.by_this_run && (made.marks & MADE_NAME);
}
