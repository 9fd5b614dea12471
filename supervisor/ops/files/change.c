#include "ops/files/change.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "changes/record.h"
#include "common/file.h"
#include "ops/files/checked.h"
#include "ops/verdicts.h"

bool change_lends_identity(mode_t old, mode_t mode)
{
    return !S_ISDIR(old) && (mode & ~old & (S_ISUID | S_ISGID));
}

int change_begin(struct request *request, enum file_op op, const struct target *target, const struct target *to)
{
    int result = workspace_will_change(request->broker->session->workspace, op, target, to);
    struct action action;

    if (result == 0 || result == -EXDEV)
        return result;
    return request_describe(request, (struct file_call){ .op = op, .target = target }, &action) < 0
               ? -EACCES
               : request_fail(request, &action, result);
}

int change_end(struct request *request, enum file_op op, const struct target *target, const struct target *to,
               int result)
{
    if (result >= 0)
        workspace_did_change(request->broker->session->workspace, &request->caller, op, target, to);
    else
        workspace_did_not_change(request->broker->session->workspace, target, to);
    return result;
}

static int callers_umask(const struct request *request, mode_t *ret)
{
    struct process_cache *known = request->known;
    uint64_t calls = request->broker->umask_calls;
    struct caller_status status;

    if (calls == 0 || (known && known->umask_calls == calls)) {
        *ret = calls ? known->umask : request->broker->umask;
        return 0;
    }
    int result = caller_status(&request->caller, &status);
    if (result < 0)
        return result;
    /* Another thread's call could be counted already, and not yet made. */
    if (known && status.threads == 1) {
        known->umask_calls = calls;
        known->umask = status.umask;
    }
    *ret = status.umask;
    return 0;
}

int change_plan_mode(const struct request *request, int parent, mode_t mode, struct new_file *ret)
{
    const struct broker *broker = request->broker;
    mode_t umask = 0;

    *ret = (struct new_file){ .mode = mode & ALLPERMS };
    if (change_lends_identity(mode & S_IFMT, mode))
        return -EPERM;
    if (S_ISLNK(mode))
        return 0;
    int result = callers_umask(request, &umask);
    /* A default ACL takes the place of the umask. */
    if (result < 0 || !((umask ^ broker->umask) & mode) ||
        getxattr(fd_path(parent).text, "system.posix_acl_default", NULL, 0) > 0)
        return result;
    ret->mode &= ~umask;
    ret->restore = ret->mode & broker->umask;
    return 0;
}

void change_finish_mode(int fd, const struct new_file *planned)
{
    struct stat st;

    if (planned->restore && fstat(fd, &st) == 0)
        chmod(fd_path(fd).text, (st.st_mode & ALLPERMS) | planned->restore);
}

static int allow_new(struct request *request, struct target *target, struct new_file *ret)
{
    AUTO_CHECKED struct checked_content checked = { 0 };
    struct file_call call = { .op = FILE_CREATE,
                              .target = target,
                              .opens_for_writing = request->op == OP_OPEN && (request->flags & O_ACCMODE) != O_RDONLY,
                              .link_text = request->op == OP_SYMLINK ? request->path2 : NULL,
                              .checked = &checked };
    struct action action;
    struct verdict verdict;
    int result = request_describe(request, call, &action);

    if (result < 0 || (result = request_decide(request, &action, 1, &verdict)) < 0)
        return result;
    target->is_in_plain_folder = action.file.facts.in_plain_folder;
    ret->route = verdict.route;
    return verdict.route == ROUTE_ADOPTION ? checked_adopt(request, target, &checked) : 0;
}

int change_begin_new(struct request *request, struct target *target, mode_t mode, struct new_file *ret)
{
    int result = target_exists(target) ? -EEXIST : change_plan_mode(request, target->parent, mode, ret);

    if (result < 0)
        return result;
    target->st.st_mode = (mode & S_IFMT) | (ret->mode & ~request->broker->umask) | ret->restore;
    target->masked = mode & ~target->st.st_mode;
    result = allow_new(request, target, ret);
    return result < 0 ? result : change_begin(request, FILE_CREATE, target, NULL);
}

int change_end_new(struct request *request, const struct resolved *name, const struct new_file *planned, int result)
{
    if (result >= 0 && planned->restore) {
        AUTO_CLOSE int fd = openat(name->target.parent, name->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        change_finish_mode(fd, planned);
    }
    return change_end(request, FILE_CREATE, &name->target, NULL, result);
}
