#include "common/fdpass.h"

#include <sys/socket.h>

#include "common/util.h"

union control {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
};

int fdpass_send_parts(int socket, struct iovec parts[], size_t count, int fd, int flags)
{
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };
    union control control = { .aligned = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };

    if (fd >= 0) {
        memcpy(control.bytes + CMSG_LEN(0), &fd, sizeof(fd));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof(fd));
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags | MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

static void take_fds(const struct cmsghdr *header, int *ret_fd)
{
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= header->cmsg_len; at += sizeof(int)) {
        fd_close(ret_fd);
        memcpy(ret_fd, (const char *)header + at, sizeof(int));
    }
}

int fdpass_receive(int socket, void *into, size_t size, int *ret_fd, pid_t *ret_sender)
{
    struct iovec part = { into, size };
    union control control;
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof(control)
    };
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

    *ret_fd = -1;
    if (length < 0)
        return -errno;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header; header = CMSG_NXTHDR(&message, header)) {
        if (header->cmsg_type == SCM_RIGHTS)
            take_fds(header, ret_fd);
        else if (header->cmsg_type == SCM_CREDENTIALS && ret_sender)
            memcpy(ret_sender, CMSG_DATA(header) + offsetof(struct ucred, pid), sizeof(*ret_sender));
    }
    return message.msg_flags & MSG_TRUNC ? -EMSGSIZE : (int)length;
}
