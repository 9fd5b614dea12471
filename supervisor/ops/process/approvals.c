#include "ops/process/approvals.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/map.h"
#include "proc/tree.h"

struct approvals {
    bool all;
    _Atomic enum launch_stage stage;
    atomic_bool has_any;
    pthread_mutex_t lock;
    struct map started_by_pid;
};

struct approvals *approvals_new(bool all)
{
    struct approvals *approvals = xcalloc(1, sizeof(*approvals));

    approvals->all = all;
    pthread_mutex_init(&approvals->lock, NULL);
    return approvals;
}

void approvals_add(struct approvals *approvals, pid_t pid)
{
    struct process process;

    if (process_describe(pid, &process) < 0)
        return;
    LOCK_SCOPE(&approvals->lock);
    *(uint64_t *)map_put(&approvals->started_by_pid, &pid, sizeof(pid), sizeof(uint64_t)) = process.started;
    approvals->has_any = true;
}

static bool is_approved(const struct process *process, void *context)
{
    struct approvals *approvals = context;

    LOCK_SCOPE(&approvals->lock);
    const uint64_t *started = map_get(&approvals->started_by_pid, &process->pid, sizeof(process->pid));
    return started && *started == process->started;
}

bool approvals_cover(struct approvals *approvals, pid_t pid)
{
    return approvals->all || (approvals->has_any && tree_any_ancestor(pid, is_approved, approvals));
}

enum launch_stage approvals_stage(const struct approvals *approvals)
{
    return approvals->stage;
}

void approvals_set_stage(struct approvals *approvals, enum launch_stage stage)
{
    approvals->stage = stage;
}
