/*
 * The mode, owner and times of an open file, which are set for each file that is unpacked. Trapped calls draw all of
 * their callers onto one core, so writers that work side by side ask over their pipes.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "preload/hook.h"
#include "preload/pipe.h"

/* Only the kernel reads `payload`, so a bad pointer leads to the plain call. */
static bool ask(enum wire_op op, int fd, mode_t mode, const void *payload, size_t length, long *ret)
{
    return fd >= 0 && pipe_is_open() && !pipe_is_invited() &&
           pipe_ask(&(struct question){ .head = { op, fd, 0, mode, 0 }, .payload = payload, .length = length }, ret);
}

HOOK int fchmod(int fd, mode_t mode)
{
    long result;

    return as_libc(ask(WIRE_SET_MODE, fd, mode, NULL, 0, &result) ? result : RAW_RETRY(fchmod, fd, mode));
}

HOOK int fchown(int fd, uid_t user, gid_t group)
{
    uint64_t ids[] = { user, group };
    long result;

    return as_libc(ask(WIRE_SET_OWNER, fd, 0, ids, sizeof(ids), &result) ? result : RAW_RETRY(fchown, fd, user, group));
}

HOOK int futimens(int fd, const struct timespec times[2])
{
    static const struct timespec now[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_NOW } };
    long result;

    if (ask(WIRE_SET_TIMES, fd, 0, times ?: now, sizeof(now), &result))
        return as_libc(result);
    return (int)TEMP_FAILURE_RETRY(NEXT(futimens)(fd, times));
}
