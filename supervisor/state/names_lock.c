#include "state/names_lock.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/map.h"
#include "common/path.h"
#include "proc/outside.h"
#include "state/linger.h"
#include "state/store.h"

enum {
    FIRST_PAUSE_US = 50,
    LAST_PAUSE_US = 4000,
    /* How long sharers wait for a run that waits to be alone, which they could otherwise keep out for ever. */
    COURTESY_MS = 50,
    BRANCHES = 256,
};

/* Two parts of the file are locked, and each project has a range in both. */
#define PART_BYTES ((off_t)1 << 61)
#define OWNERS 0           /* Locked by runs that have the lock. */
#define WAITERS PART_BYTES /* Locked by runs that wait to be alone. */

static const char *const shared_folders[] = { "/dev/shm", "/tmp" };

struct names_lock {
    char *folder;
    off_t start;
    off_t length;
    int64_t patience;
    pthread_mutex_t mutex;
    atomic_bool was_opened;
    _Atomic int64_t no_waiter_at;
    int fd;
    unsigned owner_count; /* To the kernel, our threads are one. */
    atomic_bool is_alone;
    struct lingering linger; /* Counts as an owner. */
    _Atomic int64_t waiter_at;
};

static void drop_owner(void *context);

struct names_lock *names_lock_open(const struct config *config, const char *project, unsigned patience_ms)
{
    struct names_lock *lock = xcalloc(1, sizeof(*lock));

    lock->folder = store_folder(config, "locks");
    lock->length = PART_BYTES;
    /* A folder's range lies in its parent's, since projects can nest. A shared range only costs a wait. */
    for (const char *name = project; name && name[1] && lock->length >= BRANCHES; name = strchr(name + 1, '/')) {
        lock->length /= BRANCHES;
        lock->start += (off_t)(hash_bytes(name + 1, strcspn(name + 1, "/")) % BRANCHES) * lock->length;
    }
    lock->patience = patience_ms * NS_PER_MS;
    lock->fd = -1;
    lock->linger = (struct lingering){ drop_owner, lock, .is_on = false };
    pthread_mutex_init(&lock->mutex, NULL);
    return lock;
}

/* Whether it means that this user can keep no state here, where another error may pass. */
static bool is_unwritable(int error)
{
    return store_lacks_home(error) || error == -ENOSPC || error == -EDQUOT;
}

static int open_in_home(const struct names_lock *lock)
{
    AUTO_FREE char *path = path_join(lock->folder, "names");
    int result = folder_make_all(lock->folder, 0700);

    return result < 0 ? result : file_open_own(path, O_RDWR);
}

/* No run may make a name that starts so, but another user could have. */
static int open_in_shared(const char *folder)
{
    AUTO_FREE char *path = xformat("%s/.pegg-run-%u", folder, geteuid());
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return errno == ELOOP || errno == EISDIR || errno == ENXIO ? -EACCES : -errno;
    return S_ISREG(st.st_mode) && st.st_uid == geteuid() && st.st_nlink == 1 ? fd_take(&fd) : -EACCES;
}

static int open_file(void *context)
{
    struct names_lock *lock = context;
    int result = open_in_home(lock);

    for (size_t i = 0; is_unwritable(result) && i < ARRAY_LEN(shared_folders); i++)
        result = open_in_shared(shared_folders[i]);
    if (result < 0 && !is_unwritable(result))
        return result;
    lock->fd = result;
    lock->was_opened = true;
    return 0;
}

static struct flock range_in(const struct names_lock *lock, off_t part, short type)
{
    return (struct flock){ .l_type = type, .l_start = part + lock->start, .l_len = lock->length };
}

static int set_range(const struct names_lock *lock, off_t part, short type)
{
    struct flock range = range_in(lock, part, type);

    return or_errno(fcntl(lock->fd, F_OFD_SETLK, &range));
}

/* Having found none, it does not ask again for a moment, which only delays a waiter by as much. */
static bool has_waiter(struct names_lock *lock, int64_t now)
{
    struct flock range = range_in(lock, WAITERS, F_WRLCK);

    if (lock->linger.is_on || now - lock->no_waiter_at < NS_PER_MS)
        return false;
    bool has_one = fcntl(lock->fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    *(has_one ? &lock->waiter_at : &lock->no_waiter_at) = now;
    return has_one;
}

static int try_take(struct names_lock *lock, bool alone)
{
    LOCK_SCOPE(&lock->mutex);
    int result = lock->owner_count ? 0 : set_range(lock, OWNERS, alone ? F_WRLCK : F_RDLCK);
    /* A filesystem that has no locks is like one that cannot be written. */
    if (result == -ENOLCK || result == -EINVAL)
        result = 0;
    if (result == 0 && lock->owner_count++ == 0)
        lock->is_alone = alone;
    return result;
}

/* The kernel's own wait has no time limit. */
static int wait_for_lock(struct names_lock *lock, bool alone)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC), waited = 0;
    int result = -EAGAIN;

    for (useconds_t pause = FIRST_PAUSE_US; waited < lock->patience; pause += pause < LAST_PAUSE_US ? pause : 0) {
        if (alone || waited >= COURTESY_MS * NS_PER_MS || !has_waiter(lock, start + waited))
            result = try_take(lock, alone);
        if (result != -EAGAIN)
            break;
        if (alone && !waited)
            set_range(lock, WAITERS, F_RDLCK);
        usleep(pause);
        waited = clock_ns(CLOCK_MONOTONIC) - start;
    }
    if (alone && waited)
        set_range(lock, WAITERS, F_UNLCK);
    return result == -EAGAIN ? -EBUSY : result;
}

int names_lock_take(struct names_lock *lock, bool alone)
{
    if (!lock->was_opened) {
        LOCK_SCOPE(&lock->mutex);
        int result = lock->was_opened ? 0 : outside_call(open_file, lock);
        if (result < 0)
            return result;
    }
    if (alone)
        linger_end_all();
    return lock->fd < 0 ? 0 : wait_for_lock(lock, alone);
}

static void drop_owner(void *context)
{
    struct names_lock *lock = context;

    LOCK_SCOPE(&lock->mutex);
    if (--lock->owner_count == 0)
        set_range(lock, OWNERS, F_UNLCK);
}

void names_lock_release(struct names_lock *lock)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    bool may_linger = !lock->is_alone && now - lock->waiter_at > NS_PER_SECOND && !has_waiter(lock, now);

    if (lock->fd >= 0 && !(may_linger && linger_begin(&lock->linger)))
        drop_owner(lock);
}
