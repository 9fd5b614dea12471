/* Calls that name another process. Their arguments are in registers, so the kernel may go on with them once checked. */
#include <signal.h>

#include "ops/operations.h"
#include "ops/trapped.h"
#include "proc/tree.h"

struct group_signal {
    pid_t group; /* 0: every process but the sender. */
    pid_t sender;
    int number;
    bool reached;
};

/*
 * A signal interrupts a trapped call that we have not yet received, and programs do not expect EINTR from open or
 * getdents. SIGCHLD is the signal that comes unasked, so its handlers restart calls.
 */
int op_watch_children(struct request *request)
{
    uint64_t address = request->data[0] + sizeof(uint64_t), flags = 0;

    if (caller_read(&request->caller, address, &flags, sizeof(flags)) == 0 && !(flags & SA_RESTART)) {
        flags |= SA_RESTART;
        (void)trapped_write(request, address, &flags, sizeof(flags));
    }
    return OUTCOME_PROCEED;
}

static void visit_group(const struct process *process, void *context)
{
    struct group_signal *signal = context;

    if (signal->group ? process->group == signal->group : process->pid != signal->sender) {
        signal->reached = true;
        if (signal->number)
            kill(process->pid, signal->number);
    }
}

/* The run has sessions of its own, and nothing of it can join the keeper's group: one member speaks for all. */
static bool is_group_of_run(pid_t group)
{
    struct group_signal probe = { .group = group };

    tree_walk(0, visit_group, &probe);
    return probe.reached;
}

int op_aim_at_process(struct request *request)
{
    pid_t pid = (pid_t)request->data[0];

    if (pid == 0 || pid == request->caller.tid || pid == caller_pid(&request->caller))
        return OUTCOME_PROCEED;
    if (pid == INT_MIN)
        return -ESRCH;
    if (pid > 0 ? tree_contains(pid) : is_group_of_run(-pid))
        return OUTCOME_PROCEED;
    return kill(pid, 0) < 0 && errno == ESRCH ? -ESRCH : -EPERM;
}

int op_kill(struct request *request)
{
    struct group_signal signal = { .sender = caller_pid(&request->caller), .number = (int)request->data[1] };

    if ((pid_t)request->data[0] != -1)
        return op_aim_at_process(request);
    if (signal.number < 0 || signal.number > SIGRTMAX)
        return -EINVAL;
    tree_walk(0, visit_group, &signal);
    return signal.reached ? 0 : -ESRCH;
}

/* The keeper leads the run's first session, so the kernel would let anyone there into its group, to signal it. */
int op_join_group(struct request *request)
{
    return tree_is_keeper((pid_t)request->data[0]) ? -EPERM : OUTCOME_PROCEED;
}
