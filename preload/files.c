/* open and unlink, in all of libc's spellings. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/ahead.h"
#include "preload/hook.h"
#include "preload/lease.h"
#include "preload/pipe.h"

int __open_2(const char *path, int flags);
int __openat_2(int dir, const char *path, int flags);

/* A name that is not there needs no authority. The kernel also tells us that `path` is safe to read. */
static long look(int dir, const char *path, bool follows, struct stat *ret)
{
    return RAW(newfstatat, dir, path, ret, follows ? 0 : AT_SYMLINK_NOFOLLOW);
}

static bool ask_about_path(enum wire_op op, int dir, const char *path, int flags, mode_t mode, long *ret)
{
    return pipe_ask(&(struct question){ .head = { op, dir, flags, mode }, .payload = path, .length = strlen(path) + 1 },
                    ret);
}

static bool open_leased(int dir, const char *path, int flags, const struct stat *st, long *ret)
{
    if (!S_ISDIR(st->st_mode) || (flags & ~(O_DIRECTORY | WIRE_MARKED_FLAGS)) ||
        !(lease_has(st, lease_now()) || (strcmp(path, "..") == 0 && lease_has_had(st))))
        return false;
    *ret = MARKED(openat, dir, path, flags | O_DIRECTORY);
    return *ret >= 0;
}

int files_open(int dir, const char *path, int flags, mode_t mode)
{
    struct stat st = { 0 };
    long answer = 0;

    if ((flags & O_PATH) || pipe_has_given_up())
        return (int)RAW(openat, dir, path, flags, mode);
    long result = look(dir, path, !(flags & O_NOFOLLOW), &st);
    if (result == -ENOENT && !(flags & O_CREAT))
        return -ENOENT;
    /* Here EINTR is the program's to see. */
    if (result == 0 && S_ISFIFO(st.st_mode) && !(flags & O_NONBLOCK))
        return (int)RAW(openat, dir, path, flags, mode);
    if (result == 0 && (ahead_open(dir, path, flags, &st, &answer) || open_leased(dir, path, flags, &st, &answer)))
        return (int)answer;
    if ((flags & O_ACCMODE) != O_RDONLY && strstr(result == 0 || result == -ENOENT ? path : "", "ignore"))
        lease_forget();
    /* A shell's look at /dev/tty is not worth making a pipe for. */
    if ((result == 0 || result == -ENOENT) && (!S_ISCHR(st.st_mode) || pipe_is_open()) &&
        ask_about_path(WIRE_OPEN, dir, path, flags, mode, &result))
        return (int)result;
    return (int)RAW_RETRY(openat, dir, path, flags, mode);
}

static mode_t mode_argument(int flags, va_list rest)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

HOOK int open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    mode_t mode = mode_argument(flags, rest);
    va_end(rest);
    return as_libc(files_open(AT_FDCWD, path, flags, mode));
}
ALIAS(open, open64);

HOOK int openat(int dir, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    mode_t mode = mode_argument(flags, rest);
    va_end(rest);
    return as_libc(files_open(dir, path, flags, mode));
}
ALIAS(openat, openat64);

HOOK int __open_2(const char *path, int flags)
{
    return as_libc(files_open(AT_FDCWD, path, flags, 0));
}
ALIAS(__open_2, __open64_2);

HOOK int __openat_2(int dir, const char *path, int flags)
{
    return as_libc(files_open(dir, path, flags, 0));
}
ALIAS(__openat_2, __openat64_2);

HOOK int creat(const char *path, mode_t mode)
{
    return as_libc(files_open(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode));
}
ALIAS(creat, creat64);

/* -1 for a mode that only libc can honour. */
static int flags_for(const char *mode)
{
    if (!mode[0] || !strchr("rw", mode[0]) || mode[1 + strspn(mode + 1, "+betx")])
        return -1;
    return (strchr(mode, '+') ? O_RDWR
            : mode[0] == 'r'  ? O_RDONLY
                              : O_WRONLY) |
           (mode[0] == 'w' ? O_CREAT | O_TRUNC : 0) | (strchr(mode, 'e') ? O_CLOEXEC : 0) |
           (strchr(mode, 'x') ? O_EXCL : 0);
}

HOOK FILE *fopen(const char *path, const char *mode)
{
    int flags = pipe_has_given_up() ? -1 : flags_for(mode);

    if (flags < 0)
        return NEXT(fopen)(path, mode);
    int fd = as_libc(files_open(AT_FDCWD, path, flags, DEFFILEMODE));
    FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);
    if (!stream && fd >= 0)
        RAW(close, fd);
    return stream;
}
ALIAS(fopen, fopen64);

static long remove_name(int dir, const char *path, int flags)
{
    struct stat st;
    long result = pipe_has_given_up() || (flags & ~AT_REMOVEDIR) ? -EINVAL : look(dir, path, false, &st);

    /* With a final slash, stat follows a link that unlink does not. */
    if (result == -ENOENT && path[0] && path[strlen(path) - 1] != '/')
        return result;
    if (result == 0 && ask_about_path(WIRE_UNLINK, dir, path, flags, 0, &result))
        return result;
    return RAW_RETRY(unlinkat, dir, path, flags);
}

HOOK int unlinkat(int dir, const char *path, int flags)
{
    return as_libc(remove_name(dir, path, flags));
}

HOOK int unlink(const char *path)
{
    return as_libc(remove_name(AT_FDCWD, path, 0));
}

HOOK int rmdir(const char *path)
{
    return as_libc(remove_name(AT_FDCWD, path, AT_REMOVEDIR));
}
