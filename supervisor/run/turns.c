#include "run/turns.h"

#include <sched.h>
#include <unistd.h>

enum {
    SHORTEST_TURN_NS = 100 * 1000,
};

void turns_shorten(struct kernel_sched_attr *ret_before)
{
    struct kernel_sched_attr wanted = { 0 };

    *ret_before = wanted;
    /* Another policy, or a flag, is the user's own choice; an older kernel gives no runtime. */
    if (syscall(SYS_sched_getattr, 0, &wanted, sizeof(wanted), 0) < 0 || wanted.policy != SCHED_OTHER || wanted.flags ||
        !wanted.runtime)
        return;
    *ret_before = wanted;
    wanted.runtime = SHORTEST_TURN_NS;
    syscall(SYS_sched_setattr, 0, &wanted, 0);
}

void turns_restore(const struct kernel_sched_attr *before)
{
    if (before->runtime)
        syscall(SYS_sched_setattr, 0, before, 0);
}
