/* stat, for a dotenv file whose masked copy is longer than the file: a program may read only as many bytes as it says.
 */
#include <string.h>

#include "preload/hook.h"
#include "preload/pipe.h"

int __xstat(int version, const char *path, struct stat *st);

/* For a path that the kernel has just read. */
static long size_as_read(int dir, const char *path, int flags, mode_t mode, long size)
{
    if (!S_ISREG(mode) || (flags & AT_SYMLINK_NOFOLLOW) || !path || !strstr(strrchr(path, '/') ?: path, ".env"))
        return size;
    struct question question = { .head = { WIRE_MEASURE, dir, 0, 0 }, .payload = path, .length = strlen(path) + 1 };
    long copy = 0;

    return pipe_ask(&question, &copy) && copy > size ? copy : size;
}

static int correct(int result, const char *path, struct stat *st)
{
    result = peers_stat(result, path, st);
    if (result == 0)
        st->st_size = size_as_read(AT_FDCWD, path, 0, st->st_mode, st->st_size);
    return result;
}

HOOK int stat(const char *path, struct stat *st)
{
    __typeof__(&stat) next = NEXT(stat);
    int result = next ? next(path, st) : as_libc(RAW(newfstatat, AT_FDCWD, path, st, 0));

    return correct(result, path, st);
}
ALIAS(stat, stat64);

/* What programs that were built against a glibc before 2.33 call. */
HOOK int __xstat(int version, const char *path, struct stat *st)
{
    __typeof__(&__xstat) next = NEXT(__xstat);
    int result = next ? next(version, path, st) : as_libc(RAW(newfstatat, AT_FDCWD, path, st, 0));

    return correct(result, path, st);
}
ALIAS(__xstat, __xstat64);

HOOK int statx(int dir, const char *path, int flags, unsigned mask, struct statx *st)
{
    __typeof__(&statx) next = NEXT(statx);
    int result = next ? next(dir, path, flags, mask, st) : as_libc(RAW(statx, dir, path, flags, mask, st));

    if (result == 0)
        st->stx_size = (uint64_t)size_as_read(dir, path, flags, st->stx_mode, (long)st->stx_size);
    return peers_statx(result, path, st);
}
