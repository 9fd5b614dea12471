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

static int apply(const struct request *request, int fd, mode_t type)
{
    const uint64_t *data = request->data;
    struct fd_path path = fd_path(fd);

    switch (request->op) {
    case OP_TRUNCATE:
        return or_errno(truncate(path.text, (off_t)data[0]));
    case OP_CHMOD:
        return S_ISLNK(type) ? -EOPNOTSUPP : set_mode(fd, request->mode);
    case OP_CHOWN:
        return or_errno(fchownat(fd, "", (uid_t)data[0], (gid_t)data[1], AT_EMPTY_PATH));
    case OP_SET_TIMES:
        return or_errno(utimensat(fd, "", request->times, AT_EMPTY_PATH));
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

/*
 * Unpacking sets the times of each file before it closes it. The verdict and the records of its
 * creation cover those, as they do its content. Returns a copy of the caller's descriptor if this is such a call, and
 * else -1.
 */
static int copy_if_new(const struct request *request)
{
    struct stat st;

    if (request->op != OP_SET_TIMES || request->path || !caller_can_copy_fds())
        return -1;
    AUTO_CLOSE int fd = thread_fd_copy(request->caller.tid, request->dir);
    bool is_new = fd >= 0 && fstat(fd, &st) == 0 && workspace_is_creating(request->broker->decider->workspace, &st);

    return is_new && flags_are_for_writing(fcntl(fd, F_GETFL)) ? fd_take(&fd) : -1;
}

/* Installers set the mode of hooks and of linked programs without looking first. That is no change. */
static bool has_mode(const struct stat *st, mode_t mode)
{
    return !S_ISLNK(st->st_mode) && st->st_uid == geteuid() && !((st->st_mode ^ mode) & ALLPERMS);
}

static int change(struct request *request, enum file_op op, const struct resolved *file)
{
    if (file->is_pathless)
        return op == FILE_METADATA && is_private(file) ? apply(request, file->target.fd, file->target.st.st_mode)
                                                       : -EACCES;

    struct path_facts facts;
    struct change change = { op, &file->target, &facts, .truncates = op == FILE_WRITE };
    int result = request_allow(request, op, &file->target, &facts);
    if (result < 0 || (result = change_begin(request, &change)) < 0)
        return result;
    /* Unlike the other writes, truncate() leaves no descriptor open. */
    change.op = FILE_METADATA;
    return change_end(request, &change, apply(request, file->target.fd, file->target.st.st_mode));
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

    AUTO_CLOSE int new_file = copy_if_new(request);
    if (new_file >= 0)
        return apply(request, new_file, S_IFREG);

    AUTO_RESOLVED struct resolved file;
    int result = request->path ? request_resolve(request, request->flags, &file)
                               : resolve_open_file(&request->caller, request->dir, &file);
    if (result < 0)
        return result;
    if (request->op == OP_CHMOD && change_lends_identity(file.target.st.st_mode, request->mode))
        return -EPERM;
    if (request->op == OP_CHMOD && has_mode(&file.target.st, request->mode))
        return 0;
    return change(request, FILE_METADATA, &file);
}
