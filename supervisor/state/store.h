/* What the kinds of state share: where they live, how they are locked, and how a file is recognised again. */
#pragma once

#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#include "config/config.h"

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* The folder for one kind of state in this release's format, as a new string. */
char *store_folder(const struct config *config, const char *kind);

/* Whether `error`, from making a file in ~/.pegg, means that there is no writable home, where a full disk may pass. */
bool store_lacks_home(int error);

/* Calls `try_lock` until it gives anything but -EAGAIN. -EBUSY after 10 seconds: the holder may have been stopped. */
int store_await(int fd, int (*try_lock)(int fd));

/* Waits in that way for the exclusive lock of the open file. It ends when that is closed or store_unlock() is called.
 */
int store_lock(int fd);
void store_unlock(int fd);

/* Shows other runs that this one is alive and uses `token`, until `fd` is closed: a kill does that too. */
int store_mark_in_use(int fd, uint64_t token);
void store_unmark(int fd, uint64_t token);
/* Whether anyone has marked `token` through another open of the file. In doubt, `otherwise`. */
bool store_is_in_use(int fd, uint64_t token, bool otherwise);

enum writers {
    WRITERS_UNKNOWN, /* The file is another user's, say, or its filesystem has no leases. */
    WRITERS_NONE,
    WRITERS_SOME,
};

/* Whether any process has the regular file open for writing. `flags` are added to those that it is opened with. */
enum writers store_find_writers(const char *path, int flags);

/* A file, wherever it is moved. */
struct identity {
    dev_t device;
    uint64_t inode;
    uint32_t generation; /* Tells apart the files that have had this inode number. */
    uint32_t links;
    int64_t changed; /* In nanoseconds. */
    bool is_folder;
    bool is_regular;
};

/* Of `name` in `dir`, never following a link; of `dir` itself if `name` is empty. */
int identity_at(int dir, const char *name, struct identity *ret);

/* Unlike a network or FUSE one, it raises an event for every change, and compares names exactly, casefold aside. */
bool filesystem_is_local(const struct statfs *filesystem);

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return timespec_ns(now);
}
