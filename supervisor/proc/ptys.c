#include "proc/ptys.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "common/file.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int *held;
static size_t held_count;

/* Returns the descriptor for `device`, and forgets on the way the ptys whose master has closed. */
static int find_locked(dev_t device, struct stat *ret)
{
    for (size_t i = 0; i < held_count;) {
        if (fstat(held[i], ret) < 0 || ret->st_nlink == 0) {
            close(held[i]);
            held[i] = held[--held_count];
        } else if (ret->st_rdev == device) {
            return held[i];
        } else {
            i++;
        }
    }
    return -ENXIO;
}

static int add(int path_fd)
{
    struct stat st;

    if (path_fd < 0)
        return path_fd;
    LOCK_SCOPE(&lock);
    find_locked(0, &st);
    held = array_grow(held, held_count, sizeof(*held));
    held[held_count++] = path_fd;
    return 0;
}

int ptys_add_slave(int slave)
{
    return add(fd_reopen(slave, O_PATH));
}

int ptys_add_master(int master)
{
    return add(or_errno(ioctl(master, TIOCGPTPEER, O_PATH | O_CLOEXEC)));
}

bool ptys_is_slave(const struct stat *st)
{
    return S_ISCHR(st->st_mode) && major(st->st_rdev) >= UNIX98_PTY_SLAVE_MAJOR &&
           major(st->st_rdev) < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT;
}

bool ptys_are_none(void)
{
    LOCK_SCOPE(&lock);
    return held_count == 0;
}

bool ptys_has(const struct stat *st)
{
    struct stat ours;

    LOCK_SCOPE(&lock);
    return find_locked(st->st_rdev, &ours) >= 0 && ours.st_dev == st->st_dev;
}

int ptys_find(dev_t device)
{
    struct stat st;

    LOCK_SCOPE(&lock);
    int fd = find_locked(device, &st);
    return fd < 0 ? fd : or_errno(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}
