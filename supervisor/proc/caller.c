#include "proc/caller.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "common/kernel.h"

/* A name under the caller's /proc entry, as the two first arguments of an *at call. */
struct entry {
    int dir;
    char path[64];
};

static struct entry entry_named(const struct caller *caller, const char *name, int number)
{
    struct entry entry = { .dir = caller->folder ? caller->folder : AT_FDCWD };
    char *end = entry.path;

    if (!caller->folder && caller->tid)
        end = stpcpy(decimal_put(stpcpy(end, "/proc/"), (uint32_t)caller->tid), "/");
    else if (!caller->folder)
        end = stpcpy(end, "/proc/self/");
    end = stpcpy(end, name);
    if (number >= 0)
        decimal_put(end, (uint32_t)number);
    return entry;
}

static struct entry entry_of_fd(const struct caller *caller, int fd)
{
    return fd == AT_FDCWD ? entry_named(caller, "cwd", -1) : entry_named(caller, "fd/", fd);
}

static int entry_link(const struct entry *entry, char ret[PATH_MAX])
{
    ssize_t length = readlinkat(entry->dir, entry->path, ret, PATH_MAX - 1);

    if (length < 0)
        return -errno;
    ret[length] = '\0';
    return (int)length;
}

static int entry_read(const struct entry *entry, struct buf *into)
{
    AUTO_CLOSE int fd = openat(entry->dir, entry->path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? -errno : fd_read_all(fd, 1024 * 1024, into);
}

static uint64_t field(const struct buf *text, const char *label, int base)
{
    const char *at = strstr(buf_str(text), label);

    return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

int caller_status(const struct caller *caller, struct caller_status *ret)
{
    struct entry entry = entry_named(caller, "status", -1);
    AUTO_BUF struct buf text = { 0 };
    int result = entry_read(&entry, &text);

    if (result < 0)
        return result;
    /* The kernel escapes line ends in the name, the only field that the caller chooses. */
    uint64_t blocked = field(&text, "\nSigBlk:", 16);
    *ret = (struct caller_status){
        .pid = (pid_t)field(&text, "\nTgid:", 10),
        .umask = (mode_t)field(&text, "\nUmask:", 8),
        .threads = (uint32_t)field(&text, "\nThreads:", 10),
        .filters = (uint32_t)field(&text, "\nSeccomp_filters:", 10),
        .signal_for_thread = (field(&text, "\nSigPnd:", 16) & ~blocked) != 0,
        .signal_for_process = (field(&text, "\nShdPnd:", 16) & ~blocked) != 0,
    };
    return ret->pid > 0 ? 0 : -ESRCH;
}

pid_t caller_pid(const struct caller *caller)
{
    struct caller_status status;

    if (caller->pid)
        return caller->pid;
    /* Signal 0 finds the thread only in its own process, so this is a quick test for a main thread. */
    if (caller->tid && syscall(SYS_tgkill, caller->tid, caller->tid, 0) == 0)
        return caller->tid;
    int result = caller_status(caller, &status);
    return result < 0 ? result : status.pid;
}

int caller_program(const struct caller *caller, char ret[PATH_MAX])
{
    if (caller->program)
        return snprintf(ret, PATH_MAX, "%s", caller->program) < 0 ? -EINVAL : 0;
    struct entry entry = entry_named(caller, "exe", -1);
    int result = caller->tid ? entry_link(&entry, ret) : -ESRCH;

    return result < 0 ? result : 0;
}

static int missing_is_bad_fd(int fd, int result)
{
    return result == -ENOENT && fd != AT_FDCWD ? -EBADF : result;
}

int caller_fd_target(const struct caller *caller, int fd, char ret[PATH_MAX])
{
    if (fd < 0 && fd != AT_FDCWD)
        return -EBADF;
    struct entry entry = entry_of_fd(caller, fd);
    return missing_is_bad_fd(fd, entry_link(&entry, ret));
}

bool caller_fd_is_open_file(const struct caller *caller, int fd)
{
    struct entry entry = entry_of_fd(caller, fd);
    struct stat link;

    /* The link's own permissions show how the descriptor was opened. */
    return fd >= 0 && fstatat(entry.dir, entry.path, &link, AT_SYMLINK_NOFOLLOW) == 0 && (link.st_mode & S_IRWXU);
}

int caller_fd_object(const struct caller *caller, int fd)
{
    if (fd < 0 && fd != AT_FDCWD)
        return -EBADF;
    struct entry entry = entry_of_fd(caller, fd);
    return missing_is_bad_fd(fd, or_errno(openat(entry.dir, entry.path, O_PATH | O_CLOEXEC)));
}

/* A pidfd of the thread `tid`, left for its next call: opening one takes longer than the copy. */
struct kept_pidfd {
    _Alignas(uint64_t) pid_t tid;
    int fd;
};

static _Atomic struct kept_pidfd kept_pidfds[8];

static struct kept_pidfd swap_pidfd(pid_t tid, struct kept_pidfd given)
{
    return atomic_exchange(&kept_pidfds[(size_t)tid % ARRAY_LEN(kept_pidfds)], given);
}

static void drop_pidfd(struct kept_pidfd pidfd)
{
    if (pidfd.tid)
        close(pidfd.fd);
}

/* Before Linux 6.9 only a process's first thread can be named. */
static int open_pidfd(pid_t tid)
{
    int fd = or_errno(syscall(SYS_pidfd_open, tid, KERNEL_PIDFD_THREAD));

    return fd == -EINVAL ? or_errno(syscall(SYS_pidfd_open, tid, 0)) : fd;
}

static int copy_through(int pidfd, int fd)
{
    return pidfd < 0 ? pidfd : or_errno(syscall(SYS_pidfd_getfd, pidfd, fd, 0));
}

int thread_fd_copy(pid_t tid, int fd)
{
    struct kept_pidfd holder = swap_pidfd(tid, (struct kept_pidfd){ 0 });
    /* One whose thread has ended gives ESRCH, whoever has the id now. */
    int copy = tid && holder.tid == tid ? copy_through(holder.fd, fd) : -ESRCH;

    if (copy == -ESRCH) {
        drop_pidfd(holder);
        holder.fd = open_pidfd(tid);
        holder.tid = holder.fd < 0 ? 0 : tid;
        copy = copy_through(holder.fd, fd);
    }
    drop_pidfd(swap_pidfd(tid, holder));
    return copy;
}

int caller_fd_copy(const struct caller *caller, int fd)
{
    int copy = thread_fd_copy(caller->tid, fd);

    if (copy != -EINVAL)
        return copy;
    pid_t pid = caller_pid(caller);
    return pid < 0 ? pid : thread_fd_copy(pid, fd);
}

bool caller_can_copy_fds(void)
{
    static atomic_int known;

    /* Docker's default filter answers EPERM before the kernel can find fault with the arguments. */
    if (!known)
        known = syscall(SYS_pidfd_getfd, -1, -1, 0) < 0 && errno == EBADF ? 1 : -1;
    return known > 0;
}

int caller_fd_info(const struct caller *caller, int fd, struct descriptor_info *ret)
{
    if (fd < 0)
        return -EBADF;
    struct entry entry = entry_named(caller, "fdinfo/", fd);
    AUTO_BUF struct buf text = { 0 };
    int result = entry_read(&entry, &text);

    if (result < 0)
        return missing_is_bad_fd(fd, result);
    *ret = (struct descriptor_info){
        .position = (int64_t)field(&text, "pos:", 10),
        .flags = (int)field(&text, "\nflags:", 8),
        .mount = field(&text, "\nmnt_id:", 10),
        .inode = field(&text, "\nino:", 10),
    };
    return ret->inode ? 0 : -EBADF;
}
