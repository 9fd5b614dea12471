#include "common/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "common/path.h"

#define FD_FOLDER "/proc/self/fd/"

static _Atomic int fd_folder = AT_FDCWD;

int fd_read_all(int fd, size_t limit, struct buf *into)
{
    for (size_t total = 0;;) {
        size_t step = total < 2048 ? 2048 : total;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buf_reserve(into, step), step));

        if (got <= 0)
            return or_errno(got);
        buf_set_length(into, into->length + (size_t)got);
        total += (size_t)got;
        if (total > limit)
            return -EFBIG;
    }
}

static int write_all(int fd, const void *bytes, size_t length, bool wait)
{
    for (const char *at = bytes; length;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, at, length));

        if (put < 0 && errno == EAGAIN && wait) {
            poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
            continue;
        }
        if (put < 0)
            return -errno;
        at += put;
        length -= (size_t)put;
    }
    return 0;
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
    return write_all(fd, bytes, length, false);
}

int fd_write_waiting(int fd, const void *bytes, size_t length)
{
    return write_all(fd, bytes, length, true);
}

int fd_copy_span(int out, int in, off_t offset, uint64_t length)
{
    while (length) {
        ssize_t copied = TEMP_FAILURE_RETRY(sendfile(out, in, &offset, length));

        if (copied <= 0)
            return copied < 0 ? -errno : -EIO;
        length -= (uint64_t)copied;
    }
    return 0;
}

int file_read_at(int dir, const char *path, int flags, size_t limit, struct buf *into)
{
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return -errno;
    if (!S_ISREG(st.st_mode))
        return S_ISDIR(st.st_mode) ? -EISDIR : -EINVAL;
    return (uint64_t)st.st_size > limit ? -EFBIG : fd_read_all(fd, limit, into);
}

/* Where root cannot give files away, they stay its own. */
static void give_to_owner_of(int folder, int fd)
{
    struct stat st;

    if (geteuid() == 0 && fstatat(folder, "", &st, AT_EMPTY_PATH) == 0 && st.st_uid != 0)
        (void)!fchownat(fd, "", st.st_uid, st.st_gid, AT_EMPTY_PATH);
}

static int open_parent(const char *path)
{
    AUTO_FREE char *parent = path_parent(path);

    return or_errno(open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

int file_open_own(const char *path, int flags)
{
    flags |= O_NOFOLLOW | O_CLOEXEC;
    int fd = or_errno(open(path, flags));
    if (fd != -ENOENT)
        return fd;

    AUTO_CLOSE int folder = open_parent(path);
    fd = folder < 0 ? folder : or_errno(openat(folder, path_base(path), flags | O_CREAT | O_EXCL, 0600));
    if (fd >= 0)
        give_to_owner_of(folder, fd);
    return fd == -EEXIST ? or_errno(open(path, flags)) : fd;
}

int file_replace_at(int dir, const char *name, mode_t mode, const void *bytes, size_t length, bool durable)
{
    unsigned long long tag;
    char temporary[32];

    if (getrandom(&tag, sizeof(tag), 0) < 0)
        return -errno;
    snprintf(temporary, sizeof(temporary), FILE_NEW_PREFIX "%016llx", tag);
    AUTO_CLOSE int fd = openat(dir, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return -errno;

    give_to_owner_of(dir, fd);
    int result = fd_write_all(fd, bytes, length);
    if (result == 0 && durable)
        result = or_errno(fsync(fd));
    if (result == 0)
        result = or_errno(renameat(dir, temporary, dir, name));
    if (result < 0)
        unlinkat(dir, temporary, 0);
    return result;
}

static int folder_make(const char *path, mode_t mode)
{
    if (mkdir(path, mode) < 0)
        return errno == EEXIST ? 0 : -errno;
    if (geteuid() != 0)
        return 0;

    AUTO_CLOSE int parent = open_parent(path);
    AUTO_CLOSE int fd = openat(parent, path_base(path), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    give_to_owner_of(parent, fd);
    return 0;
}

int folder_make_all(const char *path, mode_t mode)
{
    int result = folder_make(path, mode);

    if (result != -ENOENT)
        return result;
    AUTO_FREE char *parent = path_parent(path);
    result = str_eq(parent, path) ? -ENOENT : folder_make_all(parent, mode);
    return result < 0 ? result : folder_make(path, mode);
}

struct fd_path fd_path(int fd)
{
    struct fd_path path;

    decimal_put(stpcpy(path.text, FD_FOLDER), (uint32_t)fd);
    return path;
}

void fd_keep_folder(void)
{
    int fd = open(FD_FOLDER, O_PATH | O_CLOEXEC);

    fd_folder = fd < 0 ? AT_FDCWD : fd;
}

static const char *name_in(int folder, const struct fd_path *path)
{
    return path->text + (folder == AT_FDCWD ? 0 : strlen(FD_FOLDER));
}

int fd_reopen(int fd, int flags)
{
    struct fd_path path = fd_path(fd);
    int folder = fd_folder;

    return or_errno(openat(folder, name_in(folder, &path), flags | O_CLOEXEC));
}

bool fd_make_readable(int fd, mode_t mode)
{
    return !(mode & S_IRUSR) && chmod(fd_path(fd).text, (mode & ALLPERMS) | S_IRUSR) == 0;
}

void fd_restore_mode(int fd, mode_t mode)
{
    chmod(fd_path(fd).text, mode & ALLPERMS);
}

int fd_target(int fd, char *into, size_t size)
{
    struct fd_path path = fd_path(fd);
    int folder = fd_folder, length = or_errno(readlinkat(folder, name_in(folder, &path), into, size - 1));

    into[length < 0 ? 0 : length] = '\0';
    return length;
}
