#include "ops/files/change.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "common/file.h"
#include "ops/files/checked.h"
#include "ops/rollback.h"
#include "undo/journal.h"

bool change_lends_identity(mode_t old, mode_t mode)
{
    return !S_ISDIR(old) && (mode & ~old & (S_ISUID | S_ISGID));
}

static int refuse_change(struct request *request, const struct change *change, enum cause cause, int code)
{
    bool replaces = cause == CAUSE_NOT_KEPT && change->to && target_exists(change->to);
    struct action action = { .kind = ACTION_READ_FILE,
                             .tool = request->broker->decider->config->policy.tool,
                             .file = { change->op, change->target->path, *change->facts } };

    if (replaces)
        action.file = (struct file_action){ FILE_REPLACE, change->to->path, *change->to_facts };
    return request_fail(request, &action, cause, code);
}

/* Such a folder is looked through, which like its verdict holds up no other request. */
static bool moves_folder(const struct change *change)
{
    return change->op == FILE_MOVE_AWAY && S_ISDIR(change->target->st.st_mode) && !change->exchanges;
}

static int announce(struct request *request, struct change *change)
{
    struct path_locks *locks = request->broker->locks;
    bool walks = moves_folder(change);

    if (walks)
        path_locks_begin_walk(locks, request->held, change->target->path, change->to->path);
    int result = workspace_will_change(request->broker->decider->workspace, change);
    if (walks)
        path_locks_end_walk(locks);
    return result;
}

/* Leaves the journal entered. If a step ends while a folder's files are noted, they are noted again. */
static int enter_and_keep(struct request *request, const struct change *change)
{
    struct journal *journal = request->broker->decider->journal;
    struct path_locks *locks = request->broker->locks;

    if (!moves_folder(change)) {
        journal_enter(journal);
        return journal_will_change(journal, change, false);
    }
    path_locks_begin_walk(locks, request->held, change->target->path, change->to->path);
    uint64_t entered = journal_enter(journal);
    int result = journal_will_change(journal, change, false);
    journal_leave(journal);
    path_locks_end_walk(locks);
    return journal_enter(journal) == entered ? result : journal_will_change(journal, change, false);
}

int change_begin(struct request *request, struct change *change)
{
    struct decider *decider = request->broker->decider;

    if (rollback_stops(request, change->facts))
        return -EINTR;
    change->git = request->git;
    int result = announce(request, change);
    if (result < 0)
        return result == -EXDEV ? result : refuse_change(request, change, CAUSE_ERROR, result);
    result = enter_and_keep(request, change);
    if (result == 0)
        return 0;
    workspace_did_not_change(decider->workspace, change);
    if (result == -EINPROGRESS) {
        request_unlock(request);
        result = journal_will_change(decider->journal, change, true);
    }
    journal_did_not_change(decider->journal, change);
    change_release(request);
    return result == 0 ? OUTCOME_AGAIN : refuse_change(request, change, CAUSE_NOT_KEPT, result);
}

void change_release(struct request *request)
{
    journal_leave(request->broker->decider->journal);
}

int change_end(struct request *request, const struct change *change, int result)
{
    struct decider *decider = request->broker->decider;

    if (result >= 0) {
        workspace_did_change(decider->workspace, &request->caller, change);
        journal_did_change(decider->journal, change);
    } else {
        workspace_did_not_change(decider->workspace, change);
        journal_did_not_change(decider->journal, change);
    }
    change_release(request);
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
    ret->facts = action.file.facts;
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
    return result < 0 ? result : change_begin(request, &(struct change){ FILE_CREATE, target, .facts = &ret->facts });
}

int change_end_new(struct request *request, const struct resolved *name, const struct new_file *planned, int result)
{
    if (result >= 0 && planned->restore) {
        AUTO_CLOSE int fd = openat(name->target.parent, name->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

        change_finish_mode(fd, planned);
    }
    return change_end(request, &(struct change){ FILE_CREATE, &name->target, .facts = &planned->facts }, result);
}
