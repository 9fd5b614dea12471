#include "facts/users_moved.h"

#include <fcntl.h>

#include "common/hash_keyed.h"
#include "common/path.h"

/* A file's latest move, which may have failed. */
struct move {
    uint64_t new_path;    /* Hashed. */
    size_t suffix_length; /* 0 unless it was a rename that added a suffix. */
};

static uint64_t hash_path(const struct target *target)
{
    return hash_secret(target->path, strlen(target->path));
}

void users_moved_add(struct workspace *workspace, const struct identity *file, enum file_op op,
                     const struct target *from, const struct target *to)
{
    const uint64_t key[] = { file->inode, file->generation };
    const char *suffix = op == FILE_MOVE_AWAY && str_starts(to->path, from->path) ? to->path + strlen(from->path) : "";

    workspace->has_moved_users = true;
    pthread_mutex_lock(&workspace->lock);
    *(struct move *)map_put(&workspace->users_moved, key, sizeof(key), sizeof(struct move)) =
        (struct move){ hash_path(to), strchr(suffix, '/') ? 0 : strlen(suffix) };
    pthread_mutex_unlock(&workspace->lock);
}

static bool find(struct workspace *workspace, const struct identity *file, struct move *ret)
{
    const uint64_t key[] = { file->inode, file->generation };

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

/* Whether the user's file could be moved to that name without a delete, or a grant names it. */
static bool is_fit_for_users_file(struct workspace *workspace, const struct target *name)
{
    struct subject subject;

    if (subject_open(workspace, NULL, name, &subject) < 0 || subject.status.git_folder)
        return false;
    return !ignore_status_hides(&subject.status) ||
           (ignore_status_named(workspace, name->path, &subject.status) == GRANT_WRITE && !subject_is_output(&subject));
}

bool users_moved_find_successor(struct workspace *workspace, const struct target *backup, struct identity *ret)
{
    struct identity file;
    struct move move;

    if (!workspace->has_moved_users || !target_exists(backup) || !is_lone_file(&backup->st) ||
        identity_at(backup->fd, "", &file) < 0 || !find(workspace, &file, &move) || !move.suffix_length ||
        move.new_path != hash_path(backup) || move.suffix_length >= strlen(path_base(backup->path)))
        return false;

    struct target successor = *backup;
    successor.path[strlen(successor.path) - move.suffix_length] = '\0';
    AUTO_CLOSE int fd = openat(backup->parent, path_base(successor.path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    successor.fd = fd;
    if (fd < 0 || fstat(fd, &successor.st) < 0 || !is_lone_file(&successor.st) || identity_at(fd, "", ret) < 0)
        return false;
    struct made_facts made = made_get(workspace->made, fd, successor.st.st_ino);

    return made.by_this_run && (made.marks & MADE_NAME) && is_fit_for_users_file(workspace, &successor);
}
