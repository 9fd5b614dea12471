/* Changes to a file that need no descriptor open for writing: mode, owner, times, attributes and truncate. */
#include <fcntl.h>
#include <sys/xattr.h>

#include "common/file.h"
#include "ops/files/change.h"
#include "ops/operations.h"

/* The way through /proc is for an O_PATH descriptor, and is slower. */
static int set_mode(int fd, mode_t mode)
{
    int result = or_errno(fchmod(fd, mode));

    return result == -EBADF ? or_errno(chmod(fd_path(fd).text, mode)) : result;
}

static int apply(const struct request *request, const struct target *target)
{
    const uint64_t *data = request->data;
    struct fd_path path = fd_path(target->fd);

    switch (request->op) {
    case OP_TRUNCATE:
        return or_errno(truncate(path.text, (off_t)data[0]));
    case OP_CHMOD:
        return S_ISLNK(target->st.st_mode) ? -EOPNOTSUPP : set_mode(target->fd, request->mode);
    case OP_CHOWN:
        return or_errno(fchownat(target->fd, "", (uid_t)data[0], (gid_t)data[1], AT_EMPTY_PATH));
    case OP_SET_TIMES:
        return or_errno(utimensat(target->fd, "", request->times, AT_EMPTY_PATH));
    case OP_SET_XATTR:
        return or_errno(setxattr(path.text, request->path2, request->bytes.data, request->bytes.length, (int)data[2]));
    case OP_REMOVE_XATTR:
        return or_errno(removexattr(path.text, request->path2));
    default:
        return -ENOSYS;
    }
}

/* A pipe, a socket or a file with no name left is nobody else's. A file with other names may be. */
static bool is_private(const struct resolved *file)
{
    if (file->target.st.st_nlink == 0 || file->target.path[0] != '/')
        return true;
    int held = resolved_held_flags(file);
    return held >= 0 && !(held & O_PATH) && (held & O_ACCMODE) != O_RDONLY && S_ISREG(file->target.st.st_mode);
}

static int change(struct request *request, enum file_op op, const struct resolved *file)
{
    if (file->is_pathless)
        return op == FILE_METADATA && is_private(file) ? apply(request, &file->target) : -EACCES;

    struct path_facts facts;
    struct change change = { op, &file->target, &facts, .truncates = op == FILE_WRITE };
    int result = request_allow(request, op, &file->target, &facts);
    if (result < 0 || (result = change_begin(request, &change)) < 0)
        return result;
    /* Unlike the other writes, truncate() leaves no descriptor open. */
    change.op = FILE_METADATA;
    return change_end(request, &change, apply(request, &file->target));
}

int op_truncate(struct request *request)
{
    if ((off_t)request->data[0] < 0)
        return -EINVAL;

    AUTO_RESOLVED struct resolved file;
    int result = request_resolve(request, 0, &file);
    if (result < 0)
        return result;
    if (!S_ISREG(file.target.st.st_mode))
        return S_ISDIR(file.target.st.st_mode) ? -EISDIR : -EINVAL;
    return change(request, FILE_WRITE, &file);
}

int op_change_metadata(struct request *request)
{
    if (request->op == OP_SET_TIMES && request->times[0].tv_nsec == UTIME_OMIT &&
        request->times[1].tv_nsec == UTIME_OMIT)
        return 0;
    if (request->flags & (request->path ? ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) : ~0))
        return -EINVAL;

    AUTO_RESOLVED struct resolved file;
    int result = request->path ? request_resolve(request, request->flags, &file)
                               : resolve_open_file(&request->caller, request->dir, &file);
    if (result < 0)
        return result;
    if (request->op == OP_CHMOD && change_lends_identity(file.target.st.st_mode, request->mode))
        return -EPERM;
    return change(request, FILE_METADATA, &file);
}
