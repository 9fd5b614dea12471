/* New names other than files that are opened: folders, links and FIFOs. */
#include <fcntl.h>

#include "ops/files/change.h"
#include "ops/files/drafts.h"
#include "ops/operations.h"

static int make(const struct request *request, const struct resolved *name, mode_t type, mode_t mode)
{
    int parent = name->target.parent;

    if (S_ISDIR(type))
        return or_errno(mkdirat(parent, name->name, mode));
    if (S_ISLNK(type))
        return or_errno(symlinkat(request->path2, parent, name->name));
    return or_errno(mknodat(parent, name->name, type | mode, 0));
}

static int create(struct request *request, mode_t type, mode_t mode)
{
    AUTO_RESOLVED struct resolved name;
    struct new_file planned;
    int result = resolve_path(&request->caller, request->dir, request->path, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, &name);

    if (result < 0)
        return result;
    if (name.wants_folder && !S_ISDIR(type) && !target_exists(&name.target))
        return -ENOENT;
    result = change_begin_new(request, &name.target, type | (mode & ALLPERMS), &planned);
    if (result < 0)
        return result;
    if (planned.route != ROUTE_DRAFT)
        return change_end_new(request, &name, &planned, make(request, &name, type, planned.mode));
    int file = or_errno(openat(name.target.parent, name.name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    file = change_end_new(request, &name, &planned, file);
    return file < 0 ? file : drafts_add_link(request, &name.target, file);
}

int op_mkdir(struct request *request)
{
    return create(request, S_IFDIR, request->mode);
}

int op_symlink(struct request *request)
{
    return request->path2[0] ? create(request, S_IFLNK, ACCESSPERMS) : -ENOENT;
}

int op_mknod(struct request *request)
{
    mode_t type = request->mode & S_IFMT ? request->mode & S_IFMT : S_IFREG;

    if (S_ISREG(type) || S_ISFIFO(type) || S_ISSOCK(type))
        return create(request, type, request->mode);
    return S_ISCHR(type) || S_ISBLK(type) || S_ISDIR(type) ? -EPERM : -EINVAL;
}

/* Looking up a caller's umask is slow, and needless until some process has set one of its own. */
int op_umask(struct request *request)
{
    if (request->broker->umask_calls || (request->mode & ACCESSPERMS) != request->broker->umask)
        request->broker->umask_calls++;
    return OUTCOME_PROCEED;
}
