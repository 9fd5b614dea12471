#include "setup/settings_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/xattr.h>
#include <time.h>

#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"

enum {
    MAX_MEGABYTES = 256,
    LOCK_STALE_SECONDS = 10, /* The holder touches the folder more often than this. */
    LOCK_WAIT_MS = 12000,
    LOCK_RETRY_MS = 20,
};

char *path_for_user(const char *path, const char *home)
{
    const char *below = str_eq(home, "/") ? NULL : path_below(path, home);

    return below ? xformat("~/%s", below) : xstrdup(path);
}

static int read_bytes(const char *path, struct buf *into)
{
    return file_read_at(AT_FDCWD, path, 0, (size_t)MAX_MEGABYTES << 20, into);
}

int settings_file_load(struct settings_file *file, const char *path, const char *home, struct error *error)
{
    *file = (struct settings_file){ .path = xstrdup(path), .name = path_for_user(path, home) };
    file->editor.name = file->name;
    file->editor.source.syntax = str_ends(path, ".toml") ? SYNTAX_TOML : SYNTAX_JSON;

    int result = stat(path, &file->st) < 0 ? -errno : read_bytes(path, &file->before);
    if (result == -EFBIG)
        return error_set(error, result, "%s: is over the limit of %d MiB", file->name, MAX_MEGABYTES);
    if (result < 0 && result != -ENOENT)
        return error_set(error, result, "%s: cannot read it: %s", file->name,
                         result == -EINVAL ? "not a regular file" : strerror(-result));
    file->existed = result == 0;
    buf_add(&file->editor.source.text, buf_str(&file->before), file->before.length);
    return 0;
}

void settings_file_free(struct settings_file *file)
{
    free(file->path);
    free(file->name);
    buf_free(&file->before);
    editor_free(&file->editor);
    *file = (struct settings_file){ 0 };
}

bool settings_file_differs(const struct settings_file *file)
{
    return file->is_to_go ? file->existed : !buf_equals(&file->before, &file->editor.source.text);
}

/* Writing through a dangling link would leave a file in the way of the repository that is yet to be checked out. */
static int check_new(const char *path, const char *name, struct error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    struct stat st;

    if (lstat(path, &st) < 0 && !str_eq(parent, path))
        return check_new(parent, name, error);
    if (stat(path, &st) < 0)
        return error_set(error, -ENOENT, "%s: the link %s leads nowhere; mend it or remove it", name, path);
    return access(path, W_OK | X_OK) < 0 ? error_set(error, -errno, "%s: cannot write in %s: %m", name, path) : 0;
}

int settings_file_check(const struct settings_file *file, struct error *error)
{
    AUTO_BUF struct buf now = { 0 };

    if ((read_bytes(file->path, &now) == 0) != file->existed || !buf_equals(&now, &file->before))
        return error_set(error, -EAGAIN, "%s: keeps changing; close the agent and try again", file->name);
    if (!file->existed)
        return check_new(file->path, file->name, error);
    /* Root may write anything, but the mode still says what the owner wants. */
    if (!(file->st.st_mode & 0222) || access(file->path, W_OK) < 0)
        return error_set(error, -EACCES, "%s: is read-only; make it writable, or change it by hand as --print says",
                         file->name);
    return 0;
}

/* Whether a new file in its place would be the same to everyone. SELinux labels each new file by itself. */
static bool can_be_replaced(const char *path, const struct stat *st)
{
    char names[sizeof("security.selinux")] = "";
    bool has_attributes =
        listxattr(path, names, sizeof(names)) < 0 ? errno == ERANGE : names[0] && !str_eq(names, "security.selinux");

    return st->st_nlink == 1 && st->st_uid == geteuid() && st->st_gid == getegid() && !has_attributes;
}

/* The space is taken first, so that a full disk does not leave half a file. */
static int write_in_place(const char *path, const struct buf *bytes)
{
    AUTO_CLOSE int fd = or_errno(open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC));

    if (fd < 0)
        return fd;
    if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes->length) < 0 && (errno == ENOSPC || errno == EDQUOT))
        return -errno;
    int result = fd_write_all(fd, buf_str(bytes), bytes->length);
    return result < 0 ? result : ftruncate(fd, (off_t)bytes->length) < 0 ? -errno : or_errno(fsync(fd));
}

static int write_bytes(const struct settings_file *file, const struct buf *bytes)
{
    AUTO_FREE char *real = realpath(file->path, NULL);
    const char *path = real ?: file->path;

    if (real && file->existed && !can_be_replaced(path, &file->st))
        return write_in_place(path, bytes);

    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int dir = or_errno(open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC));
    mode_t mask = umask(0), mode = file->existed ? file->st.st_mode & 07777 : 0644 & ~mask;
    int result = dir < 0 ? dir : file_replace_at(dir, path_base(path), mode, buf_str(bytes), bytes->length, true);

    umask(mask);
    /* The file is a mount point, as in a container, or its folder is closed. */
    return real && (result == -EBUSY || result == -EACCES || result == -EROFS) ? write_in_place(path, bytes) : result;
}

int settings_file_save(const struct settings_file *file, struct error *error)
{
    int result = file->is_to_go ? or_errno(unlink(file->path)) : write_bytes(file, &file->editor.source.text);

    return result < 0 ? error_set(error, result, "%s: cannot change it: %s", file->name, strerror(-result)) : 0;
}

void settings_file_restore(const struct settings_file *file)
{
    (void)(file->existed ? write_bytes(file, &file->before) : unlink(file->path));
}

char *settings_file_lock(const char *path)
{
    AUTO_FREE char *lock = xformat("%s.lock", path);
    struct stat st;

    for (int waited = 0; mkdir(lock, 0700) < 0; waited += LOCK_RETRY_MS) {
        if (errno != EEXIST || waited > LOCK_WAIT_MS ||
            (stat(lock, &st) == 0 && time(NULL) - st.st_mtime > LOCK_STALE_SECONDS))
            return NULL;
        if (!waited)
            notice("waiting for the agent to finish writing %s", path);
        poll(NULL, 0, LOCK_RETRY_MS);
    }
    return xstrdup(lock);
}
