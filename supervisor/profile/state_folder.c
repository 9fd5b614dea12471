#include "profile/state_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/hash_keyed.h"
#include "common/path.h"

#define FILE_MAX_BYTES (64 << 20)

/* A link or an empty folder just goes. Anything else may be somebody's work. */
static int move_aside(int folder, const char *name)
{
    AUTO_FREE char *aside = xformat(".replaced-%016" PRIx64 "-%.200s", hash_key_new().words[0], name);
    struct stat st;

    if (fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -errno;
    if (S_ISLNK(st.st_mode) ? unlinkat(folder, name, 0) == 0 : unlinkat(folder, name, AT_REMOVEDIR) == 0)
        return 0;
    return renameat(folder, name, folder, aside) == 0 || errno == ENOENT ? 0 : -errno;
}

static int open_child(int folder, const char *name)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO_CLOSE int fd = or_errno(openat(folder, name, flags));
    struct stat st;

    if (fd < 0) {
        int result = fd == -ENOENT ? 0 : move_aside(folder, name);

        if (result < 0 || (mkdirat(folder, name, S_IRWXU) < 0 && errno != EEXIST))
            return result < 0 ? result : -errno;
        fd = or_errno(openat(folder, name, flags));
    }
    if (fd >= 0 && fstat(fd, &st) == 0 && (st.st_mode & S_IRWXU) != S_IRWXU)
        chmod(fd_path(fd).text, S_IRWXU);
    return fd_take(&fd);
}

int state_open_folder(int top, const char *path)
{
    AUTO_FREE char *names = xstrdup(path);
    int folder = open_child(top, ".");

    for (char *rest = names, *name; folder >= 0 && (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent = folder;

        folder = open_child(parent, name);
    }
    return folder;
}

static int open_parent(int top, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);

    return state_open_folder(top, parent);
}

static int read_plain(int folder, const char *name, struct buf *into)
{
    AUTO_CLOSE int fd = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_nlink != 1)
        return -EINVAL;
    return file_read_at(AT_FDCWD, fd_path(fd).text, 0, FILE_MAX_BYTES, into);
}

void state_read(int top, const char *path, struct buf *into)
{
    AUTO_CLOSE int folder = open_parent(top, path);

    if (read_plain(folder, path_base(path), into) < 0)
        buf_free(into);
}

int state_write(int top, const char *path, const struct buf *text)
{
    AUTO_CLOSE int folder = open_parent(top, path);
    AUTO_BUF struct buf old = { 0 };
    const char *name = path_base(path);

    if (folder < 0 || (read_plain(folder, name, &old) == 0 && buf_equals(&old, text)))
        return folder < 0 ? folder : 0;
    int result = file_replace_at(folder, name, S_IRUSR | S_IWUSR, buf_str(text), text->length, false);

    if (result == -EISDIR && (result = move_aside(folder, name)) == 0)
        result = file_replace_at(folder, name, S_IRUSR | S_IWUSR, buf_str(text), text->length, false);
    return result;
}

int state_link(int top, const char *path, const char *target)
{
    AUTO_CLOSE int folder = open_parent(top, path);
    const char *name = path_base(path);
    char old[PATH_MAX + 1] = "";

    if (folder < 0 || (readlinkat(folder, name, old, PATH_MAX) > 0 && str_eq(old, target)))
        return folder < 0 ? folder : 0;
    int result = move_aside(folder, name);

    return result < 0 || symlinkat(target, folder, name) == 0 || errno == EEXIST ? result : -errno;
}

int state_remove(int top, const char *path)
{
    AUTO_CLOSE int folder = open_parent(top, path);

    if (folder < 0 || unlinkat(folder, path_base(path), 0) == 0)
        return folder < 0 ? folder : 0;
    return move_aside(folder, path_base(path));
}
