#include "ops/trapped.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>

bool trapped_is_live(const struct request *request)
{
    return ioctl(request->broker->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) == 0;
}

int trapped_write(const struct request *request, uint64_t address, const void *bytes, size_t length)
{
    return trapped_is_live(request) ? caller_write(&request->caller, address, bytes, length) : -ESRCH;
}

static int install_fd(const struct request *request, struct seccomp_notif_addfd *addition, bool cloexec)
{
    addition->id = request->id;
    addition->newfd_flags = cloexec ? O_CLOEXEC : 0;
    return or_errno(TEMP_FAILURE_RETRY(ioctl(request->broker->listener, SECCOMP_IOCTL_NOTIF_ADDFD, addition)));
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
