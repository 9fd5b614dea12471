#include "state/store.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/file.h>

#include "common/map.h"

char *store_folder(const struct config *config, const char *kind)
{
    return xformat("%s/state/v1/%s", config->pegg_home, kind);
}

int store_lock(int fd)
{
    return or_errno(TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)));
}

void store_unlock(int fd)
{
    flock(fd, LOCK_UN);
}

static struct flock token_range(short type, uint64_t token)
{
    return (struct flock){ .l_type = type, .l_start = (off_t)(token % (UINT64_C(1) << 62)), .l_len = 1 };
}

int store_hold(int fd, uint64_t token)
{
    struct flock range = token_range(F_RDLCK, token);

    return or_errno(fcntl(fd, F_OFD_SETLK, &range));
}

bool store_is_held(int fd, uint64_t token, bool otherwise)
{
    struct flock range = token_range(F_WRLCK, token);

    return fcntl(fd, F_OFD_GETLK, &range) < 0 ? otherwise : range.l_type != F_UNLCK;
}

static int64_t statx_ns(struct statx_timestamp time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/*
 * ext4 reuses an inode number at once, and birth times move only with the clock's tick. A file handle holds the
 * inode's generation, which is exact; overlayfs and some containers give none.
 */
static uint32_t birth_of(int dir, const char *name, const struct statx *st)
{
    alignas(struct file_handle) char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    struct file_handle *handle = (struct file_handle *)space;
    int64_t born = st->stx_mask & STATX_BTIME ? statx_ns(st->stx_btime) : 0;
    int mount;

    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(dir, name, handle, &mount, AT_EMPTY_PATH) == 0)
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
        .inode = st.stx_ino,
        .birth = birth_of(dir, name, &st),
        .links = st.stx_nlink,
        .changed = statx_ns(st.stx_ctime),
        .is_folder = S_ISDIR(st.stx_mode),
    };
    return 0;
}
