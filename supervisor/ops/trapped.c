#include "ops/trapped.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>

#include "common/affinity.h"
#include "state/store.h"

enum {
    SLOW_INSTALL_NS = 20 * 1000, /* Holding both threads would have cost less. */
};

bool trapped_is_live(const struct request *request)
{
    return ioctl(request->broker->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) == 0;
}

int trapped_write(const struct request *request, uint64_t address, const void *bytes, size_t length)
{
    return trapped_is_live(request) ? caller_write(&request->caller, address, bytes, length) : -ESRCH;
}

/* The caller wakes to take the descriptor and then wakes us, and for these two the kernel picks any idle core. */
static int install_fd(const struct request *request, struct seccomp_notif_addfd *addition, bool cloexec)
{
    static _Thread_local struct affinity_habit habit;
    AUTO(affinity_release) struct affinity ours, theirs;
    int cpu = affinity_is_wanted(&habit) && trapped_is_live(request) ? sched_getcpu() : -1;
    int64_t start = clock_ns(CLOCK_MONOTONIC);

    affinity_hold(&theirs, request->caller.tid, cpu);
    affinity_hold(&ours, 0, theirs.is_held ? cpu : -1);
    addition->id = request->id;
    addition->newfd_flags = cloexec ? O_CLOEXEC : 0;
    int result = or_errno(TEMP_FAILURE_RETRY(ioctl(request->broker->listener, SECCOMP_IOCTL_NOTIF_ADDFD, addition)));
    affinity_learn(&habit, clock_ns(CLOCK_MONOTONIC) - start > SLOW_INSTALL_NS);
    return result;
}

int trapped_add_fd(const struct request *request, int fd, bool cloexec)
{
    return install_fd(request, &(struct seccomp_notif_addfd){ .srcfd = (uint32_t)fd }, cloexec);
}

int trapped_replace_fd(const struct request *request, int fd, int number, bool cloexec)
{
    struct seccomp_notif_addfd addition = { .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                            .srcfd = (uint32_t)fd,
                                            .newfd = (uint32_t)number };

    return install_fd(request, &addition, cloexec);
}
