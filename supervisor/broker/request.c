#include "broker/request.h"

#include <fcntl.h>

#include "broker/git_drafts.h"
#include "broker/git_lfs.h"
#include "broker/ops.h"
#include "common/notice.h"
#include "common/path.h"
#include "decide/denials.h"
#include "proc/outside.h"
#include "state/names_lock.h"
#include "workspace/git_folder.h"
#include "workspace/git_repo.h"
#include "workspace/ignore.h"
#include "workspace/name_match.h"
#include "workspace/protected.h"

enum {
    ATTEMPT_LIMIT = 32,
};

enum locking {
    NAMES_UNUSED,
    NAMES_SHARED,
    NAMES_EXCLUSIVE,
};

// clang-format off
static const struct operation {
    int (*perform)(struct request *request);
    enum locking locking;
} operations[OP_COUNT] = {
    [OP_OPEN]            = { op_open,            NAMES_SHARED },
    [OP_READ_AHEAD]      = { op_read_ahead,      NAMES_SHARED },
    [OP_ACCESS]          = { op_access,          NAMES_SHARED },
    [OP_LIST]            = { op_list,            NAMES_SHARED },
    [OP_SIFT]            = { op_sift,            NAMES_SHARED },
    [OP_EXEC]            = { op_exec,            NAMES_SHARED },
    [OP_REMOVE]          = { op_remove,          NAMES_SHARED },
    [OP_RENAME]          = { op_rename,          NAMES_EXCLUSIVE },
    [OP_LINK]            = { op_link,            NAMES_SHARED },
    [OP_SYMLINK]         = { op_symlink,         NAMES_SHARED },
    [OP_MKDIR]           = { op_mkdir,           NAMES_SHARED },
    [OP_MKNOD]           = { op_mknod,           NAMES_SHARED },
    [OP_TRUNCATE]        = { op_truncate,        NAMES_SHARED },
    [OP_CHMOD]           = { op_change_metadata, NAMES_SHARED },
    [OP_CHOWN]           = { op_change_metadata, NAMES_SHARED },
    [OP_SET_TIMES]       = { op_change_metadata, NAMES_SHARED },
    [OP_SET_XATTR]       = { op_change_metadata, NAMES_SHARED },
    [OP_REMOVE_XATTR]    = { op_change_metadata, NAMES_SHARED },
    [OP_UMASK]           = { op_umask,           NAMES_UNUSED },
    [OP_SOCKET]          = { op_socket,          NAMES_UNUSED },
    [OP_SOCKETPAIR]      = { op_socketpair,      NAMES_UNUSED },
    [OP_CONNECT]         = { op_connect,         NAMES_UNUSED },
    [OP_BIND]            = { op_bind,            NAMES_EXCLUSIVE }, /* bind takes a path, never a descriptor. */
    [OP_LISTEN]          = { op_listen,          NAMES_UNUSED },
    [OP_SEND_TO]         = { op_send_to,         NAMES_UNUSED },
    [OP_RECEIVE_FROM]    = { op_receive,         NAMES_UNUSED },
    [OP_RECEIVE_MESSAGE] = { op_receive,         NAMES_UNUSED },
    [OP_SOCKET_NAME]     = { op_socket_name,     NAMES_UNUSED },
    [OP_WATCH_CHILDREN]  = { op_watch_children,  NAMES_UNUSED },
    [OP_AIM_AT_PROCESS]  = { op_aim_at_process,  NAMES_UNUSED },
    [OP_KILL]            = { op_kill,            NAMES_UNUSED },
    [OP_JOIN_GROUP]      = { op_join_group,      NAMES_UNUSED },
    [OP_IPC_GET]         = { op_ipc_get,         NAMES_UNUSED },
    [OP_IPC_USE]         = { op_ipc_use,         NAMES_UNUSED },
    [OP_IPC_CONTROL]     = { op_ipc_use,         NAMES_UNUSED },
};
// clang-format on

void request_init(struct request *request, struct broker *broker, enum transport transport)
{
    *request = (struct request){
        .broker = broker, .transport = transport, .dir = AT_FDCWD, .dir2 = AT_FDCWD, .socket = -1, .reply_fd = -1
    };
}

void request_free(struct request *request)
{
    strlist_free(&request->argv);
    buf_free(&request->bytes);
    buf_free(&request->denial);
    fd_close(&request->socket);
    fd_close(&request->reply_fd);
    buf_free(&request->reply);
    while (request->spare_count)
        close(request->spares[--request->spare_count]);
}

void request_release_names(struct request *request)
{
    if (request->turn && request->is_exclusive &&
        protection_take_rearranged(workspace_protection(request->broker->session->workspace)))
        names_lock_start_era(request->turn);
    if (request->turn)
        names_lock_release(request->turn);
    request->turn = NULL;
    if (request->holds_names)
        pthread_rwlock_unlock(&request->broker->names);
    if (request->holds_renames)
        pthread_mutex_unlock(&request->broker->renames);
    request->holds_names = request->holds_renames = false;
}

void request_begin_walk(struct request *request, const struct target *from, const struct target *to,
                        struct walked_move *ret)
{
    *ret = (struct walked_move){ from->path, to->path, request->turn };
    request->broker->walked = ret;
    pthread_rwlock_unlock(&request->broker->names);
}

void request_end_walk(struct request *request)
{
    pthread_rwlock_wrlock(&request->broker->names);
    request->broker->walked = NULL;
}

/* Whether changing `target` could make the walk's answer wrong. */
static bool disturbs_walk(const struct request *request, enum file_op op, const struct target *target)
{
    const struct walked_move *walked = request->holds_names ? request->broker->walked : NULL;

    return walked && file_op_changes(op) &&
           (path_within(target->path, walked->from) || path_within(target->path, walked->to) ||
            path_within(walked->from, target->path) || path_within(walked->to, target->path) ||
            S_ISLNK(target->st.st_mode) || STR_IN(path_base(target->path), ignore_file_names));
}

/* A guess, which saves starting over: request_describe() has the last word. */
static bool is_likely_to_change_project(const struct request *request)
{
    if (!request->broker->changes_project)
        return false;
    if (request->op == OP_OPEN)
        return (request->flags & (O_ACCMODE | O_CREAT)) && request->path && !str_starts(request->path, "/dev/");
    return request->op == OP_REMOVE || request->op == OP_RENAME || request->op == OP_MKDIR;
}

static int take_project_names(struct request *request)
{
    if (!request->holds_names || !(request->needs_project_names || is_likely_to_change_project(request)))
        return 0;
    struct broker *broker = request->broker;
    struct names_lock *lock = request->needs_all_names ? broker->all_names : broker->project_names;

    /* To ask for the other lock would be to wait for ourselves. */
    if (broker->walked && broker->walked->turn && broker->walked->turn != lock) {
        request->is_exclusive = true;
        return OUTCOME_AGAIN;
    }
    int result = names_lock_take(lock, request->is_exclusive);

    request->turn = result == 0 ? lock : NULL;
    protection_enter_era(workspace_protection(broker->session->workspace),
                         names_lock_era(broker->project_names) + names_lock_era(broker->all_names));
    return result;
}

static int attempt(struct request *request)
{
    const struct operation *operation = &operations[request->op];
    struct broker *broker = request->broker;

    request->is_exclusive |= operation->locking == NAMES_EXCLUSIVE;
    request->holds_renames = request->is_exclusive;
    request->holds_names = request->is_exclusive || operation->locking == NAMES_SHARED;
    if (request->is_exclusive) {
        pthread_mutex_lock(&broker->renames);
        pthread_rwlock_wrlock(&broker->names);
    } else if (request->holds_names) {
        pthread_rwlock_rdlock(&broker->names);
    }
    int locked = take_project_names(request), result = locked;
    if (locked == 0)
        result = operation->perform && !broker->finished ? operation->perform(request) : -ENOSYS;
    request_release_names(request);
    if (locked == -EBUSY)
        notice("a change failed: another run is stopped in the middle of one; continue it or end it");
    return result;
}

static int serve_here(void *context)
{
    struct request *request = context;

    for (unsigned attempts = 0; attempts < ATTEMPT_LIMIT; attempts++) {
        int result = attempt(request);

        if (result != OUTCOME_AGAIN)
            return result;
    }
    return -EAGAIN;
}

/* Git reports a file that it cannot check out, and may still exit 0. */
static void note_denial(const struct request *request)
{
    struct broker *broker = request->broker;

    if (request->changes_file && git_repo_is_system_git(workspace_repo(broker->session->workspace), &request->caller))
        broker->lost_change = true;
    if (git_lfs_lost_hook(request))
        broker->lost_change = true;
    denials_print(broker->session->denials, request->denial.data);
}

int request_serve(struct request *request)
{
    git_drafts_settle(request->broker, false);
    int result = serve_here(request);

    /* A Landlock rule hangs on an inode, so it misses a granted name that is yet to be made, or is being replaced. */
    if ((result == -EACCES || result == -EXDEV) && request->is_granted && request->was_allowed) {
        request->is_tentative = true;
        result = OUTCOME_OUTSIDE;
    }
    if (result == OUTCOME_OUTSIDE) {
        request->is_outside = true;
        result = outside_call(serve_here, request);
    }
    /* Printed only now, since stderr may block. */
    if (request->denial.length)
        note_denial(request);
    return result == OUTCOME_OUTSIDE ? -EACCES : result;
}

static struct asker asker_of(struct request *request, enum patience patience)
{
    return (struct asker){
        .caller = request->caller,
        .via = request->transport == TRANSPORT_PIPE ? "pipe" : "seccomp",
        .program = request->known ? request->known->program : NULL,
        .patience = patience,
        .tentative = request->is_tentative,
        .denial = &request->denial,
    };
}

int request_decide(struct request *request, const struct action actions[], size_t count, struct verdict *ret)
{
    struct session *session = request->broker->session;
    struct asker asker = asker_of(request, request->is_outside ? ASK_LATER : ASK_ELSEWHERE);
    struct verdict verdict = decide_actions(session, &asker, actions, count);

    if (ret)
        *ret = verdict;
    request->was_allowed = verdict.decision == DECISION_ALLOW;
    if (verdict.decision != DECISION_ASK)
        return request->was_allowed ? 0 : -EACCES;
    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;
    if (!request->is_outside)
        return OUTCOME_OUTSIDE;
    request_release_names(request);
    return decide_await(session, &asker, actions, count) ? OUTCOME_AGAIN : -EACCES;
}

struct verdict request_peek(struct request *request, const struct action *action)
{
    struct asker asker = asker_of(request, ASK_NEVER);

    return decide_action(request->broker->session, &asker, action);
}

int request_fail(struct request *request, const struct action *action, int code)
{
    struct asker asker = asker_of(request, ASK_LATER);

    request->was_allowed = false;
    decide_failed(request->broker->session, &asker, action, code);
    return -EACCES;
}

/* Whether another run's rename could bear on the verdict. */
static bool changes_project(const struct request *request, const struct file_action *file, const struct target *target)
{
    const struct session *session = request->broker->session;

    if (!file_op_changes(file->op) || file->op == FILE_METADATA || request->op == OP_ACCESS ||
        session->config->policy.agent == AGENT_EXPLORER || (file->op == FILE_WRITE && !S_ISREG(target->st.st_mode)))
        return false;
    return !git_repo_in_temp(workspace_repo(session->workspace), target->path);
}

/* A cache or a private name in /tmp is no other project's. */
static bool is_beyond_project(const struct request *request, const struct file_action *file, const char *path)
{
    const char *project = workspace_project(request->broker->session->workspace);

    return project && file->facts.zone != ZONE_SCRATCH && !path_within(path, project);
}

int request_describe(struct request *request, enum file_op op, const struct target *target, struct action *ret)
{
    /* A name that can make a repository changes what the paths beside it mean, as a rename does. */
    const char *name = path_base(target->path);
    if (!request->is_exclusive && (disturbs_walk(request, op, target) ||
                                   (op == FILE_CREATE && (git_folder_is_sign(name) || name_is(name, ".git"))))) {
        request->is_exclusive = true;
        return OUTCOME_AGAIN;
    }
    request->changes_file |= file_op_changes(op) && request->op != OP_LINK && op != FILE_METADATA;

    int result = decide_describe_file(request->broker->session, &request->caller, op, target, ret);
    if (result < 0)
        return request_fail(request, ret, result);
    /* Its successor must not be removed at the same time. */
    if (ret->file.facts.is_backup && !request->is_exclusive) {
        request->is_exclusive = true;
        return OUTCOME_AGAIN;
    }
    bool widens =
        !request->needs_all_names && file_op_changes(op) && is_beyond_project(request, &ret->file, target->path);
    if ((!request->turn || widens) && changes_project(request, &ret->file, target)) {
        request->broker->changes_project = request->needs_project_names = true;
        if (widens)
            request->broker->changes_beyond = request->needs_all_names = true;
        return OUTCOME_AGAIN;
    }
    if (ret->file.facts.covered != GRANT_NONE)
        request->is_granted = true;
    if (request->is_draft)
        ret->file.facts.is_protected = false;
    return 0;
}

int request_allow(struct request *request, enum file_op op, const struct target *target)
{
    struct action action;
    int result = request_describe(request, op, target, &action);

    return result < 0 ? result : request_decide(request, &action, 1, NULL);
}

int request_resolve(const struct request *request, int flags, struct resolved *ret)
{
    if (!request->path || (!request->path[0] && (flags & AT_EMPTY_PATH)))
        return resolve_fd(&request->caller, request->dir, ret);
    return resolve_path(&request->caller, request->dir, request->path,
                        flags & AT_SYMLINK_NOFOLLOW ? LOOKUP_LINK : LOOKUP_FOLLOW, ret);
}

int request_take_stand_in(const struct request *request, struct resolved *file)
{
    const char *copy = places_stand_in(request->broker->session->places, file->target.path);

    if (!copy)
        return 0;
    resolved_close(file);
    return resolve_path(&request->caller, AT_FDCWD, copy, LOOKUP_FOLLOW, file);
}

int request_reply_fd(struct request *request, int fd, bool cloexec)
{
    if (fd < 0)
        return fd;
    request->reply_fd = fd;
    request->reply_cloexec = cloexec;
    return 0;
}
