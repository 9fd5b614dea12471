#include "undo/format.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/path.h"
#include "places/git_tracked.h"
#include "resolve/resolve.h"
#include "state/store.h"

char *journal_folder(const struct config *config)
{
    return path_join(config->pegg_home, "undo/v1");
}

uint64_t step_head_checksum(const struct step_head *head, const char *strings)
{
    return hash_bytes(head, offsetof(struct step_head, checksum)) + hash_bytes(strings, head->strings_length);
}

uint64_t record_checksum(const struct record *record, const char *data)
{
    uint64_t sum = hash_bytes(record, offsetof(struct record, checksum));

    return record->kind == RECORD_CONTENT ? sum : sum + hash_bytes(data, record->data_length);
}

struct step_name kept_content_file(const char *step, const struct kept_content *content)
{
    bool is_output = content->place == CONTENT_IN_OUTPUTS || content->place == CONTENT_IN_OUTPUT_FILE;
    struct step_name name;

    snprintf(name.text, sizeof(name.text), content->place >= CONTENT_IN_FILE ? "%.20s%s.%u" : "%.20s%s", step,
             is_output ? STEP_OUTPUTS : "", content->number);
    return name;
}

struct file_state file_state_of(const struct stat *st, const char *path)
{
    return (struct file_state){
        .mode = st->st_mode,
        .links = (uint32_t)st->st_nlink,
        .owner = st->st_uid,
        .group = st->st_gid,
        .device = st->st_dev,
        .inode = st->st_ino,
        .size = st->st_size,
        .accessed = timespec_ns(st->st_atim),
        .modified = timespec_ns(st->st_mtim),
        .changed = timespec_ns(st->st_ctim),
        .staged = S_ISREG(st->st_mode) ? git_tracked_digest(path) : 0,
    };
}

/* After `chmod -R 644 .` a folder cannot be searched, so it is opened to its owner for a moment. */
static int look_up(const char *path, int flags)
{
    int fd = resolve_exact(path, flags);
    struct stat st;

    if (fd != -EACCES || !path[1])
        return fd;
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int folder = look_up(parent, O_DIRECTORY);
    if (folder < 0 || fstat(folder, &st) < 0)
        return folder < 0 ? folder : -errno;
    bool is_opened = !(st.st_mode & S_IXUSR) && chmod(fd_path(folder).text, (st.st_mode & ALLPERMS) | S_IXUSR) == 0;

    fd = or_errno(openat(folder, path_base(path), O_PATH | O_NOFOLLOW | O_CLOEXEC | flags));
    if (is_opened)
        chmod(fd_path(folder).text, st.st_mode & ALLPERMS);
    return fd;
}

int file_state_at(const char *path, struct file_state *ret)
{
    AUTO_CLOSE int fd = look_up(path, O_NOFOLLOW);
    struct stat st;

    *ret = (struct file_state){ 0 };
    if (fd < 0 || fstat(fd, &st) < 0)
        return fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP ? 0 : fd < 0 ? fd : -errno;
    *ret = file_state_of(&st, path);
    return 0;
}

void last_folder_close(struct last_folder *last)
{
    if (last->path)
        fd_close(&last->fd);
    free(last->path);
    last->path = NULL;
}

int file_state_after(struct last_folder *last, const char *path, struct file_state *ret)
{
    AUTO_FREE char *folder = path_parent(path);
    struct stat st;

    if (!last->path || !str_eq(folder, last->path)) {
        last_folder_close(last);
        *last = (struct last_folder){ xstrdup(folder), resolve_exact(folder, O_DIRECTORY) };
    }
    if (last->fd >= 0 && fstatat(last->fd, path_base(path), &st, AT_SYMLINK_NOFOLLOW) == 0)
        *ret = file_state_of(&st, path);
    else if (last->fd >= 0 && errno == ENOENT)
        *ret = (struct file_state){ 0 };
    else
        return file_state_at(path, ret);
    return 0;
}

bool file_state_alike(const struct file_state *a, const struct file_state *b)
{
    if (a->staged && b->staged)
        return a->staged == b->staged;
    /* A folder's time moves with whatever is made in it. */
    return a->mode == b->mode && (!a->mode || S_ISDIR(a->mode) || (a->size == b->size && a->modified == b->modified));
}

bool file_state_unchanged(const struct file_state *before, enum content_place place, const struct file_state *after)
{
    if (!file_state_alike(before, after))
        return false;
    if (!before->mode || S_ISDIR(before->mode) || before->staged)
        return true;
    /* A program can put a file's time of modification back, but not its time of change. */
    return before->inode == after->inode && (place == CONTENT_IN_PLACE || before->changed == after->changed);
}
