/* What resolving a path and resolving a descriptor share: the result, and opening a path that has no link in it. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "resolve/resolve.h"
#include "state/recent_folders.h"

void resolved_init(struct resolved *resolved)
{
    memset(resolved, 0, offsetof(struct resolved, target.path) + 1);
    resolved->target.fd = resolved->target.parent = resolved->held_fd = -1;
    resolved->name[0] = '\0';
    resolved->wants_folder = resolved->is_dots = resolved->is_pathless = false;
    resolved->recent_parent = 0;
    resolved->holder = (struct caller){ 0 };
}

void resolved_close(struct resolved *resolved)
{
    fd_close(&resolved->target.fd);
    recent_folders_give_fd(resolved->recent_parent, &resolved->target.parent);
    fd_close(&resolved->target.parent);
}

int resolve_exact(const char *path, int flags)
{
    struct open_how how = { .flags = (uint32_t)(O_PATH | O_CLOEXEC | flags), .resolve = RESOLVE_NO_SYMLINKS };

    return or_errno(syscall(SYS_openat2, AT_FDCWD, path[0] ? path : "/", &how, sizeof(how)));
}

int resolved_refuse(const struct resolved *name, int code)
{
    int access = or_errno(syscall(SYS_faccessat2, name->target.parent, "", W_OK, AT_EMPTY_PATH | AT_EACCESS));

    return access == -EACCES ? access : code;
}

int resolve_new_in(const struct resolved *folder, mode_t mode, struct resolved *ret)
{
    const char *path = folder->target.path;

    resolved_init(ret);
    strcpy(ret->name, "#unnamed");
    if (snprintf(ret->target.path, PATH_MAX, "%s/%s", str_eq(path, "/") ? "" : path, ret->name) >= PATH_MAX)
        return -ENAMETOOLONG;
    ret->target.st.st_mode = mode;
    ret->target.owner = folder->target.owner;
    ret->target.parent = fcntl(folder->target.fd, F_DUPFD_CLOEXEC, 0);
    return ret->target.parent < 0 ? -errno : 0;
}
