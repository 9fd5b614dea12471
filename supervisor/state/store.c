#include "state/store.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "common/map.h"
#include "common/notice.h"

/* The type of FUSE's file handles, and of some of XFS's. */
#define HANDLE_INO64_GEN 0x81

enum {
    PATIENCE_MS = 10 * 1000,
    /* After a wait in vain the holder is likely to be stopped still, so the next PATIENCE_MS have only short ones. */
    HURRIED_MS = 50,
    FIRST_PAUSE_US = 20,
    LAST_PAUSE_US = 2000,
};

char *store_folder(const struct config *config, const char *kind)
{
    return xformat("%s/state/v1/%s", config->pegg_home, kind);
}

bool store_lacks_home(int error)
{
    return error == -EACCES || error == -EPERM || error == -EROFS || error == -ENOENT || error == -ENOTDIR;
}

/* The kernel's own wait has no time limit. */
int store_await(int fd, int (*try_lock)(int fd))
{
    static _Atomic int64_t hurries_until_ms;
    int result = try_lock(fd);
    int64_t start = result == -EAGAIN ? monotonic_ms() : 0;
    bool hurries = start < hurries_until_ms;
    int64_t end = start + (hurries ? HURRIED_MS : PATIENCE_MS);

    for (useconds_t pause = FIRST_PAUSE_US; result == -EAGAIN; pause += pause < LAST_PAUSE_US ? pause : 0) {
        if (monotonic_ms() >= end) {
            if (!hurries && !atomic_exchange(&hurries_until_ms, end + PATIENCE_MS))
                notice("another pegg-run is stopped in the middle of a change to its state; continue it or end it");
            return -EBUSY;
        }
        usleep(pause);
        result = try_lock(fd);
    }
    return result;
}

static int try_flock(int fd)
{
    return or_errno(flock(fd, LOCK_EX | LOCK_NB));
}

int store_lock(int fd)
{
    return store_await(fd, try_flock);
}

void store_unlock(int fd)
{
    flock(fd, LOCK_UN);
}

static struct flock token_range(short type, uint64_t token)
{
    return (struct flock){ .l_type = type, .l_start = (off_t)(token % (UINT64_C(1) << 62)), .l_len = 1 };
}

int store_mark_in_use(int fd, uint64_t token)
{
    struct flock range = token_range(F_RDLCK, token);

    return or_errno(fcntl(fd, F_OFD_SETLK, &range));
}

void store_unmark(int fd, uint64_t token)
{
    struct flock range = token_range(F_UNLCK, token);

    fcntl(fd, F_OFD_SETLK, &range);
}

bool store_is_in_use(int fd, uint64_t token, bool otherwise)
{
    struct flock range = token_range(F_WRLCK, token);

    return fcntl(fd, F_OFD_GETLK, &range) < 0 ? otherwise : range.l_type != F_UNLCK;
}

/* The kernel grants a read lease only without writers. A broken one sends a signal: choose one that does nothing. */
enum writers store_find_writers(const char *path, int flags)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
    struct statfs filesystem;

    if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) < 0)
        return WRITERS_UNKNOWN;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return WRITERS_NONE;
    if (errno != EAGAIN || fstatfs(fd, &filesystem) < 0)
        return WRITERS_UNKNOWN;
    /* These refuse in the same words whenever their server has given no lease. */
    uint32_t type = (uint32_t)filesystem.f_type;
    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC ? WRITERS_UNKNOWN
                                                                                           : WRITERS_SOME;
}

/* FUSE's handles hold a number that lasts only while the kernel has the file cached, and on bindfs only under one name.
 */
static bool is_lasting(int dir, const char *name, const struct file_handle *handle)
{
    struct statfs filesystem;

    if (handle->handle_type != HANDLE_INO64_GEN)
        return true;
    AUTO_CLOSE int fd = name[0] ? openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    return fstatfs(name[0] ? fd : dir, &filesystem) < 0 || filesystem.f_type != FUSE_SUPER_MAGIC;
}

static int64_t statx_ns(struct statx_timestamp time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/*
 * ext4 reuses an inode number at once, and birth times move only with the clock's tick. A file handle holds the
 * inode's generation, which is exact; overlayfs and some containers give none. The kernel chooses all that is hashed
 * here, so a run cannot aim at a collision.
 */
static uint32_t generation_of(int dir, const char *name, const struct statx *st)
{
    alignas(struct file_handle) char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    struct file_handle *handle = (struct file_handle *)space;
    int64_t born = st->stx_mask & STATX_BTIME ? statx_ns(st->stx_btime) : 0;
    int mount;

    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(dir, name, handle, &mount, AT_EMPTY_PATH) == 0 && is_lasting(dir, name, handle))
        return (uint32_t)(hash_bytes(handle->f_handle, handle->handle_bytes) ^ hash_bytes(&born, sizeof(born)));
    return (uint32_t)(born ? hash_bytes(&born, sizeof(born)) : st->stx_dev_major << 20 ^ st->stx_dev_minor);
}

int identity_at(int dir, const char *name, struct identity *ret)
{
    struct statx st;

    if (statx(dir, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
              STATX_TYPE | STATX_INO | STATX_NLINK | STATX_CTIME | STATX_BTIME, &st) < 0)
        return -errno;
    *ret = (struct identity){
        .device = makedev(st.stx_dev_major, st.stx_dev_minor),
        .inode = st.stx_ino,
        .generation = generation_of(dir, name, &st),
        .links = st.stx_nlink,
        .changed = statx_ns(st.stx_ctime),
        .is_folder = S_ISDIR(st.stx_mode),
        .is_regular = S_ISREG(st.stx_mode),
    };
    return 0;
}

bool filesystem_is_local(const struct statfs *filesystem)
{
    static const uint32_t types[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                      F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC };

    for (size_t i = 0; i < ARRAY_LEN(types); i++)
        if ((uint32_t)filesystem->f_type == types[i])
            return true;
    return false;
}
