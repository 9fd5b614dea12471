/* The object behind a descriptor, and how its holder has it open. */
#include <fcntl.h>

#include "common/file.h"
#include "resolve/owner.h"
#include "resolve/resolve.h"
#include "resolve/spelling.h"

/* Takes the descriptor's path on trust. */
static int describe_own_fd(const struct caller *caller, int fd, struct resolved *ret)
{
    struct target *target = &ret->target;

    resolved_init(ret);
    if (fd < 0)
        return fd;
    target->fd = fd;
    int result = fd_target(fd, target->path, PATH_MAX);
    if (result < 0 || fstat(fd, &target->st) < 0)
        return result < 0 ? result : -errno;
    target->owner = owner_of(caller, target);
    return str_ends(target->path, " (deleted)") && access(target->path, F_OK) < 0 ? 0 : spelling_correct(target);
}

static bool is_pathless(const struct target *target)
{
    AUTO_CLOSE int by_name = target->path[0] == '/' ? resolve_exact(target->path, O_NOFOLLOW) : -1;
    struct stat named;

    return by_name < 0 || fstat(by_name, &named) < 0 || named.st_dev != target->st.st_dev ||
           named.st_ino != target->st.st_ino;
}

int resolve_own_fd(const struct caller *caller, int fd, struct resolved *ret)
{
    int result = describe_own_fd(caller, fd, ret);

    ret->is_pathless = result == 0 && is_pathless(&ret->target);
    return result;
}

int resolve_fd(const struct caller *caller, int fd, struct resolved *ret)
{
    int result = resolve_own_fd(caller, caller_fd_object(caller, fd), ret);

    if (fd >= 0) {
        ret->holder = *caller;
        ret->held_fd = fd;
    }
    return result;
}

int resolve_open_file(const struct caller *caller, int fd, struct resolved *ret)
{
    struct target *target = &ret->target;
    int copy = caller_can_copy_fds() ? thread_fd_copy(caller->tid, fd) : -ENOSYS;
    int result = describe_own_fd(caller, copy, ret);

    if (copy < 0)
        return caller_fd_is_open_file(caller, fd) ? resolve_fd(caller, fd, ret) : -EBADF;
    int flags = result < 0 ? result : or_errno(fcntl(target->fd, F_GETFL));
    if (flags < 0 || (flags & O_PATH))
        return flags < 0 ? flags : -EBADF;

    if (!flags_are_for_writing(flags) || !S_ISREG(target->st.st_mode) || target->path[0] != '/' ||
        str_ends(target->path, " (deleted)"))
        ret->is_pathless = is_pathless(target);
    ret->holder = *caller;
    ret->held_fd = fd;
    return 0;
}

int target_held_as(const struct target *target, const struct caller *holder, int fd, struct descriptor_info *ret)
{
    struct descriptor_info ours;
    int result = caller_fd_info(holder, fd, ret);

    if (result >= 0)
        result = caller_fd_info(&(struct caller){ 0 }, target->fd, &ours);
    if (result < 0)
        return result;
    /* The holder may have put another file under that number since we followed it. */
    return ret->inode == ours.inode && ret->mount == ours.mount ? 0 : -EBADF;
}

/* Surer than /proc, which gives no device: the subvolumes of one btrfs mount reuse each other's inode numbers. */
static int flags_of_copy(const struct resolved *resolved)
{
    AUTO_CLOSE int copy = caller_fd_copy(&resolved->holder, resolved->held_fd);
    struct stat st;

    if (copy < 0 || fstat(copy, &st) < 0 || st.st_dev != resolved->target.st.st_dev ||
        st.st_ino != resolved->target.st.st_ino)
        return -EBADF;
    return or_errno(fcntl(copy, F_GETFL));
}

int resolved_held_flags(const struct resolved *resolved)
{
    struct descriptor_info info;

    if (caller_can_copy_fds())
        return flags_of_copy(resolved);
    int result = target_held_as(&resolved->target, &resolved->holder, resolved->held_fd, &info);

    return result < 0 ? result : info.flags;
}
