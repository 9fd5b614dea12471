/* Trapped calls that the shim only retries: without a sandbox they never fail with EINTR, so programs do not. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/hook.h"
#include "preload/lease.h"

#define RETRIED(name, parameters, call, ...)          \
    HOOK int name parameters                          \
    {                                                 \
        return as_libc(RAW_RETRY(call, __VA_ARGS__)); \
    }

/* For those where libc does more than make the call. */
#define RETRIED_IN_LIBC(name, parameters, ...)                   \
    HOOK int name parameters                                     \
    {                                                            \
        return (int)TEMP_FAILURE_RETRY(NEXT(name)(__VA_ARGS__)); \
    }

// clang-format off
RETRIED(mkdir, (const char *path, mode_t mode), mkdirat, AT_FDCWD, path, mode)
RETRIED(mkdirat, (int dir, const char *path, mode_t mode), mkdirat, dir, path, mode)
RETRIED(mkfifo, (const char *path, mode_t mode), mknodat, AT_FDCWD, path, mode | S_IFIFO)
RETRIED(link, (const char *from, const char *to), linkat, AT_FDCWD, from, AT_FDCWD, to, 0)
RETRIED(linkat, (int dir, const char *from, int dir2, const char *to, int flags), linkat, dir, from, dir2, to, flags)
RETRIED(symlink, (const char *text, const char *path), symlinkat, text, AT_FDCWD, path)
RETRIED(symlinkat, (const char *text, int dir, const char *path), symlinkat, text, dir, path)
RETRIED(chmod, (const char *path, mode_t mode), fchmodat, AT_FDCWD, path, mode)
RETRIED(fchmod, (int fd, mode_t mode), fchmod, fd, mode)
RETRIED(fchown, (int fd, uid_t user, gid_t group), fchown, fd, user, group)
RETRIED(chown, (const char *path, uid_t user, gid_t group), fchownat, AT_FDCWD, path, user, group, 0)
RETRIED(lchown, (const char *path, uid_t user, gid_t group), fchownat, AT_FDCWD, path, user, group, AT_SYMLINK_NOFOLLOW)
RETRIED(fchownat, (int dir, const char *path, uid_t user, gid_t group, int flags), fchownat, dir, path, user, group, flags)
RETRIED(truncate, (const char *path, off_t length), truncate, path, length)
ALIAS(truncate, truncate64);
RETRIED(socket, (int domain, int type, int protocol), socket, domain, type, protocol)
RETRIED(bind, (int fd, __CONST_SOCKADDR_ARG address, socklen_t length), bind, fd, address.__sockaddr__, length)
RETRIED(getsockname, (int fd, __SOCKADDR_ARG address, socklen_t *length), getsockname, fd, address.__sockaddr__, length)
RETRIED(listen, (int fd, int backlog), listen, fd, backlog)
RETRIED_IN_LIBC(faccessat, (int dir, const char *path, int mode, int flags), dir, path, mode, flags)
RETRIED_IN_LIBC(fchmodat, (int dir, const char *path, mode_t mode, int flags), dir, path, mode, flags)
RETRIED_IN_LIBC(futimens, (int fd, const struct timespec times[2]), fd, times)
RETRIED_IN_LIBC(utimensat, (int dir, const char *path, const struct timespec times[2], int flags), dir, path, times, flags)
// clang-format on

HOOK int renameat2(int dir, const char *from, int dir2, const char *to, unsigned flags)
{
    /* It may move an ignore file, or a folder to where others apply. */
    lease_forget();
    return as_libc(RAW_RETRY(renameat2, dir, from, dir2, to, flags));
}

HOOK int renameat(int dir, const char *from, int dir2, const char *to)
{
    lease_forget();
    return as_libc(RAW_RETRY(renameat, dir, from, dir2, to));
}

HOOK int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

HOOK int access(const char *path, int mode)
{
    long found = mode & ~(R_OK | W_OK | X_OK) ? -EINVAL : raw_lookup(path);

    if (found == -ENOENT || (found == 0 && mode == F_OK && !wire_is_read_if_present(path)))
        return as_libc(found);
    return as_libc(RAW_RETRY(faccessat, AT_FDCWD, path, mode));
}

/* It cannot fail, so a caller would take the error for a mask. */
HOOK mode_t umask(mode_t mask)
{
    return (mode_t)RAW_RETRY(umask, mask);
}
