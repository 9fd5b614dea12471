#include "preload/headers.h"

#include <fcntl.h>

#include "common/util.h"
#include "preload/hook.h"
#include "preload/pipe.h"

enum {
    KEPT_LIMIT = 512,
};

static const char *const compilers[] = { "cc1",   "cc1plus", "cc1obj",       "cc1objplus",
                                         "clang", "clang++", "clang-[0-9]*", "clang++-[0-9]*" };

struct header {
    uint64_t identity;
    int fd;
    int lent_as; /* The number of its last copy, or -1. */
};

static struct header kept[KEPT_LIMIT];
static size_t kept_count;
/* The process that keeps them, since a forked child would share their positions. 0 until known; -1 for none. */
static pid_t owner;

static bool is_on(void)
{
    if (!owner)
        owner = hook_may_hold_spares(compilers, ARRAY_LEN(compilers)) ? (pid_t)RAW(getpid, 0) : -1;
    return owner > 0 && hook_is_alone() && owner == RAW(getpid, 0);
}

/* 0 unless it is open on a regular file. */
static uint64_t identity_of(int fd)
{
    struct stat st = { 0 };

    return RAW(fstat, fd, &st) == 0 && S_ISREG(st.st_mode) ? wire_identity(st.st_dev, st.st_ino) : 0;
}

static void keep(int fd, int lent_as)
{
    if (fd >= 0)
        kept[kept_count++] = (struct header){ identity_of(fd), fd, lent_as };
}

/* Copies share a position, so the last one must have been closed. */
static bool lend(struct header *header, int flags, long *ret)
{
    /* The program closes what it did not open, so any of these numbers may come to be its own. */
    if (identity_of(header->fd) != header->identity) {
        owner = -1;
        return false;
    }
    if (header->lent_as >= 0 &&
        (identity_of(header->lent_as) == header->identity || RAW(lseek, header->fd, 0, SEEK_SET) != 0))
        return false;
    *ret = RAW(fcntl, header->fd, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    header->lent_as = *ret < 0 ? header->lent_as : (int)*ret;
    return *ret >= 0;
}

static bool ask(const char *path, int flags, long *ret)
{
    int fds[1 + WIRE_PREFETCH_LIMIT];
    char may_keep;
    struct question question = { .head = { .op = WIRE_OPEN_HEADER, .dir = AT_FDCWD, .flags = flags },
                                 .payload = path,
                                 .length = strlen(path) + 1,
                                 .extra = &may_keep,
                                 .extra_length = sizeof(may_keep),
                                 .fds = fds,
                                 .fd_count = ARRAY_LEN(fds) };

    if (!pipe_ask(&question, ret))
        return false;
    if (*ret >= 0 && question.extra_length)
        keep((int)RAW(fcntl, *ret, F_DUPFD_CLOEXEC, 0), (int)*ret);
    for (size_t i = 1; i < question.fd_count; i++)
        keep(fds[i], -1);
    return true;
}

bool headers_open(const char *path, int flags, const struct stat *st, long *ret)
{
    uint64_t identity = wire_identity(st->st_dev, st->st_ino);

    /* A file's other name may have another verdict. */
    if (!S_ISREG(st->st_mode) || st->st_nlink != 1 || path[0] != '/' || (flags & ~(O_CLOEXEC | O_NOCTTY)) || !is_on())
        return false;
    for (struct header *header = kept; header < kept + kept_count; header++)
        if (header->identity == identity)
            return lend(header, flags, ret);
    return kept_count + 1 + WIRE_PREFETCH_LIMIT <= KEPT_LIMIT && ask(path, flags, ret);
}
