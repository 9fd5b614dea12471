#include "broker/change.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "broker/git_files.h"
#include "common/file.h"
#include "workspace/hidden_changes.h"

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
    return request_describe(request, op, target, &action) < 0 ? -EACCES : request_fail(request, &action, result);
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
    struct acquaintance *known = request->known;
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

int change_plan_birth(const struct request *request, int parent, mode_t mode, struct birth *ret)
{
    const struct broker *broker = request->broker;
    mode_t umask = 0;

    *ret = (struct birth){ .mode = mode & ALLPERMS };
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

void change_finish_birth(int fd, const struct birth *birth)
{
    struct stat st;

    if (birth->restore && fstat(fd, &st) == 0)
        chmod(fd_path(fd).text, (st.st_mode & ALLPERMS) | birth->restore);
}

static int allow_new(struct request *request, struct target *target)
{
    AUTO_GIT_REVIEW struct git_review review = { 0 };
    struct action action;
    int result = request_describe(request, FILE_CREATE, target, &action);

    if (result < 0)
        return result;
    target->is_in_plain_folder = action.file.facts.in_plain_folder;
    git_review_arrival(request, NULL, target, &action, &review);
    result = request_decide(request, &action, 1, NULL);
    return result < 0 ? result : git_review_adopt(request, target, &review);
}

int change_begin_new(struct request *request, struct target *target, mode_t mode, struct birth *ret)
{
    int result = target_exists(target) ? -EEXIST : change_plan_birth(request, target->parent, mode, ret);

    if (result < 0)
        return result;
    target->st.st_mode = (mode & S_IFMT) | (ret->mode & ~request->broker->umask) | ret->restore;
    target->masked = mode & ~target->st.st_mode;
    result = allow_new(request, target);
    return result < 0 ? result : change_begin(request, FILE_CREATE, target, NULL);
}

int change_end_new(struct request *request, const struct resolved *name, const struct birth *birth, int result)
{
    if (result >= 0 && birth->restore) {
        AUTO_CLOSE int fd = openat(name->target.parent, name->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        change_finish_birth(fd, birth);
    }
    return change_end(request, FILE_CREATE, &name->target, NULL, result);
}
