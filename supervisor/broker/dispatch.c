#include "broker/dispatch.h"

#include <fcntl.h>

#include "common/notice.h"
#include "decide/agent_lines.h"
#include "decide/denials.h"
#include "ops/files/drafts.h"
#include "ops/files/rewrites.h"
#include "ops/operations.h"
#include "ops/rollback.h"
#include "proc/outside.h"

enum {
    ATTEMPT_LIMIT = 32,
};

// clang-format off
static const struct operation {
    int (*perform)(struct request *request);
    enum lock_mode mode;
} operations[OP_COUNT] = {
    [OP_OPEN]            = { op_open,            LOCKED_SHARED },
    [OP_READ_AHEAD]      = { op_read_ahead,      LOCKED_SHARED },
    [OP_MEASURE]         = { op_measure,         LOCKED_SHARED },
    [OP_ACCESS]          = { op_access,          LOCKED_SHARED },
    [OP_LIST]            = { op_list,            LOCKED_SHARED },
    [OP_FILTER_NAMES]    = { op_filter_names,    LOCKED_SHARED },
    [OP_EXEC]            = { op_exec,            LOCKED_SHARED },
    [OP_REMOVE]          = { op_remove,          LOCKED_SHARED },
    [OP_RENAME]          = { op_rename,          LOCKED_ALONE },
    [OP_LINK]            = { op_link,            LOCKED_SHARED },
    [OP_SYMLINK]         = { op_symlink,         LOCKED_SHARED },
    [OP_MKDIR]           = { op_mkdir,           LOCKED_SHARED },
    [OP_MKNOD]           = { op_mknod,           LOCKED_SHARED },
    [OP_TRUNCATE]        = { op_truncate,        LOCKED_SHARED },
    [OP_CHMOD]           = { op_change_metadata, LOCKED_SHARED },
    [OP_CHOWN]           = { op_change_metadata, LOCKED_SHARED },
    [OP_SET_TIMES]       = { op_change_metadata, LOCKED_SHARED },
    [OP_SET_XATTR]       = { op_change_metadata, LOCKED_SHARED },
    [OP_REMOVE_XATTR]    = { op_change_metadata, LOCKED_SHARED },
    [OP_UMASK]           = { op_umask,           UNLOCKED },
    [OP_SOCKET]          = { op_socket,          UNLOCKED },
    [OP_SOCKETPAIR]      = { op_socketpair,      UNLOCKED },
    [OP_CONNECT]         = { op_connect,         UNLOCKED },
    [OP_BIND]            = { op_bind,            LOCKED_ALONE }, /* bind takes a path, never a descriptor. */
    [OP_LISTEN]          = { op_listen,          UNLOCKED },
    [OP_SEND_TO]         = { op_send_to,         UNLOCKED },
    [OP_RECEIVE_FROM]    = { op_receive,         UNLOCKED },
    [OP_RECEIVE_MESSAGE] = { op_receive,         UNLOCKED },
    [OP_SOCKET_NAME]     = { op_socket_name,     UNLOCKED },
    [OP_WATCH_CHILDREN]  = { op_watch_children,  UNLOCKED },
    [OP_AIM_AT_PROCESS]  = { op_aim_at_process,  UNLOCKED },
    [OP_KILL]            = { op_kill,            UNLOCKED },
    [OP_SIGNAL_BY_PIDFD] = { op_signal_by_pidfd, UNLOCKED },
    [OP_PEER_LINK]       = { op_peer_link,       UNLOCKED },
    [OP_JOIN_GROUP]      = { op_join_group,      UNLOCKED },
    [OP_IPC_GET]         = { op_ipc_get,         UNLOCKED },
    [OP_IPC_USE]         = { op_ipc_use,         UNLOCKED },
    [OP_IPC_CONTROL]     = { op_ipc_use,         UNLOCKED },
};
// clang-format on

static bool may_change_file(const struct request *request)
{
    if (request->op == OP_OPEN)
        return (request->flags & (O_ACCMODE | O_CREAT | O_TRUNC)) &&
               !(request->path && str_eq(request->path, "/dev/null"));
    return request->op >= OP_REMOVE && request->op <= OP_REMOVE_XATTR;
}

/* A guess, which saves starting over: request_describe() has the last word. */
static bool is_likely_to_change_project(const struct request *request)
{
    if (path_locks_widest_scope(request->broker->locks) == AMONG_THREADS)
        return false;
    if (request->op == OP_OPEN)
        return (request->flags & (O_ACCMODE | O_CREAT)) && request->path && !str_starts(request->path, "/dev/");
    return request->op == OP_REMOVE || request->op == OP_RENAME || request->op == OP_MKDIR;
}

/* A program with a writer cannot be run, and a file's writers are counted when it gains or loses a name. */
static bool minds_writers(enum op op)
{
    return op == OP_EXEC || op == OP_REMOVE || op == OP_RENAME || op == OP_LINK;
}

static int attempt(struct request *request)
{
    const struct operation *operation = &operations[request->op];
    struct broker *broker = request->broker;
    int result = path_locks_take(broker->locks, request->needs, &request->held);

    if (result == -EBUSY)
        notice("a change failed: another run is stopped in the middle of one; continue it or end it");
    if (request->held.mode == LOCKED_SHARED)
        workspace_begin_request(broker->decider->workspace);
    if (result == 0)
        result = operation->perform && !broker->finished ? operation->perform(request) : -ENOSYS;
    request_unlock(request);
    return result;
}

static int serve_here(void *context)
{
    for (unsigned attempts = 0; attempts < ATTEMPT_LIMIT; attempts++) {
        int result = attempt(context);

        if (result != OUTCOME_AGAIN)
            return result;
    }
    return -EAGAIN;
}

static int serve(struct request *request)
{
    request->needs = (struct lock_need){ operations[request->op].mode,
                                         is_likely_to_change_project(request) ? AMONG_PROJECT_RUNS : AMONG_THREADS };
    int result = serve_here(request);

    /* A Landlock rule hangs on an inode, so it misses a granted name that is yet to be made, or is being replaced. */
    if ((result == -EACCES || result == -EXDEV) && request->stage == STAGE_ALLOWED_BY_GRANT) {
        request->is_tentative = true;
        result = OUTCOME_OUTSIDE;
    }
    if (result == OUTCOME_OUTSIDE) {
        request->stage = STAGE_OUTSIDE;
        result = outside_call(serve_here, request);
    }
    if (request->denial.length && !agent_lines_tell(request->broker->decider, &request->caller, request->denial.data))
        denials_print(request->broker->decider->denials, request->denial.data);
    if (request->git)
        rollback_settle(request->broker, false);
    return result == OUTCOME_OUTSIDE ? -EACCES : result;
}

int dispatch_serve(struct request *request)
{
    if (minds_writers(request->op))
        path_locks_await_handovers(request->broker->locks);
    drafts_settle(request->broker, false);
    rollback_settle(request->broker, false);
    request->git = may_change_file(request) ? rollback_git_of(request) : 0;
    return (request->git ? rewrites_settle(request, serve) : 0) ?: serve(request);
}
