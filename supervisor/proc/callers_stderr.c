#include "proc/callers_stderr.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/statfs.h>

#include "common/file.h"
#include "proc/ptys.h"

static int run_terminal = -1;

void callers_stderr_spare(int terminal)
{
    run_terminal = terminal;
}

static bool is_same_file(const struct stat *st, int fd)
{
    struct stat other;

    return fstat(fd, &other) == 0 && other.st_dev == st->st_dev && other.st_ino == st->st_ino;
}

static bool is_runs(const struct stat *st)
{
    return is_same_file(st, STDERR_FILENO) || is_same_file(st, run_terminal);
}

bool callers_stderr_is_runs(const struct caller *caller)
{
    AUTO_CLOSE int fd = caller->tid ? caller_fd_object(caller, STDERR_FILENO) : -1;
    struct stat st;

    /* /dev/null is everybody's. */
    return fd >= 0 && fstat(fd, &st) == 0 && is_runs(&st) && (!S_ISCHR(st.st_mode) || ptys_is_slave(&st));
}

/* In the kernel's own files, what a write does can depend on who makes it. */
static bool is_plain_file(int fd, const struct stat *st)
{
    struct statfs filesystem;

    return S_ISREG(st->st_mode) && fstatfs(fd, &filesystem) == 0 && filesystem.f_type != PROC_SUPER_MAGIC &&
           filesystem.f_type != SYSFS_MAGIC && filesystem.f_type != CGROUP2_SUPER_MAGIC;
}

static bool is_unix_stream(int fd)
{
    int domain = 0, type = 0;

    return getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof(domain) }) == 0 && domain == AF_UNIX &&
           getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) }) == 0 && type == SOCK_STREAM;
}

/* The caller's open file, or where that cannot be had, only the object with the flags that the caller has it with. */
static int take_stderr(const struct caller *caller, struct stat *ret_st, int *ret_flags)
{
    bool is_copy = caller_can_copy_fds();
    AUTO_CLOSE int fd = is_copy ? caller_fd_copy(caller, STDERR_FILENO) : caller_fd_object(caller, STDERR_FILENO);
    struct descriptor_info info;

    if (fd < 0 || fstat(fd, ret_st) < 0)
        return -EBADF;
    if (!is_copy && (caller_fd_info(caller, STDERR_FILENO, &info) < 0 || info.inode != ret_st->st_ino))
        return -EBADF;
    *ret_flags = is_copy ? fcntl(fd, F_GETFL) : info.flags;
    return *ret_flags < 0 || (*ret_flags & O_ACCMODE) == O_RDONLY || (*ret_flags & O_ACCMODE) == O_ACCMODE
               ? -EBADF
               : fd_take(&fd);
}

bool callers_stderr_write(const struct caller *caller, const char *line)
{
    size_t length = strlen(line);
    struct stat st;
    int flags = 0;
    AUTO_CLOSE int fd = caller->tid ? take_stderr(caller, &st, &flags) : -1;

    if (fd < 0 || is_runs(&st))
        return false;
    if (S_ISSOCK(st.st_mode))
        return is_unix_stream(fd) && send(fd, line, length, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    bool is_file = is_plain_file(fd, &st);

    /* The caller's position must move on, or its next write would cover the line. */
    if (is_file && caller_can_copy_fds())
        return write(fd, line, length) > 0;
    if (is_file ? !(flags & O_APPEND) : !S_ISFIFO(st.st_mode) && !ptys_is_slave(&st))
        return false;
    AUTO_CLOSE int own = fd_reopen(fd, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY);

    return own >= 0 && write(own, line, length) > 0;
}
