/*
 * lsof learns what a process has open from the links in its /proc entry, which Landlock closes to the other calls of a
 * session. So when stat or readlink is refused there, the supervisor is asked. It gives names and numbers, never a
 * file.
 */
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "preload/hook.h"
#include "preload/pipe.h"

/* The length of the link's text, or -EACCES. */
__attribute__((noinline)) static long ask(const char *path, struct stat *ret_st, char *ret_text, size_t size)
{
    char reply[sizeof(struct stat) + PATH_MAX];
    struct question question = { .head = { WIRE_PEER_LINK, AT_FDCWD, 0, 0 },
                                 .payload = path,
                                 .length = strlen(path) + 1,
                                 .extra = reply,
                                 .extra_length = sizeof(reply) };
    long result = 0;

    if (!pipe_ask(&question, &result) || result < 0 || question.extra_length < sizeof(struct stat))
        return -EACCES;
    size_t length = question.extra_length - sizeof(struct stat);

    length = length < size ? length : size;
    if (ret_st)
        memcpy(ret_st, reply, sizeof(*ret_st));
    else
        memcpy(ret_text, reply + sizeof(struct stat), length);
    return (long)length;
}

static bool is_in_proc(const char *path)
{
    return strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

/* Not by way of libc: allocators call this while they start, and looking up a symbol may allocate. */
HOOK ssize_t readlink(const char *path, char *text, size_t size)
{
    long result = RAW(readlinkat, AT_FDCWD, path, text, size);

    return as_libc(result == -EACCES && is_in_proc(path) ? ask(path, NULL, text, size) : result);
}

int peers_stat(int result, const char *path, struct stat *st)
{
    return result < 0 && errno == EACCES && is_in_proc(path) && ask(path, st, NULL, 0) == 0 ? 0 : result;
}

/* What fuser asks for. */
int peers_statx(int result, const char *path, struct statx *ret)
{
    struct stat st = { 0 };

    if (result == 0 || peers_stat(result, path, &st) < 0)
        return result;
    *ret = (struct statx){ .stx_mask = STATX_TYPE | STATX_MODE | STATX_UID | STATX_GID | STATX_INO | STATX_SIZE,
                           .stx_mode = (uint16_t)st.st_mode,
                           .stx_uid = st.st_uid,
                           .stx_gid = st.st_gid,
                           .stx_ino = st.st_ino,
                           .stx_size = (uint64_t)st.st_size,
                           .stx_dev_major = major(st.st_dev),
                           .stx_dev_minor = minor(st.st_dev) };
    return 0;
}
