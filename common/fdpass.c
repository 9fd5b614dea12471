#include "common/fdpass.h"

#include <sys/socket.h>

#include "common/util.h"

union control {
    struct cmsghdr aligned;
    char bytes[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(FDPASS_LIMIT * sizeof(int))];
};

int fdpass_send_parcel(int socket, struct parcel *parcel, int flags)
{
    struct msghdr message = { .msg_iov = parcel->parts, .msg_iovlen = ARRAY_LEN(parcel->parts) };
    size_t size = parcel->fd_count * sizeof(int);
    union control control = { .aligned = { CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS } };

    if (parcel->fd_count > FDPASS_LIMIT)
        return -EINVAL;
    if (size) {
        memcpy(control.bytes + CMSG_LEN(0), parcel->fds, size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags | MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int fdpass_send(int socket, const void *bytes, size_t length, int fd, int flags)
{
    return fdpass_send_parcel(socket, &(struct parcel){ { { (void *)bytes, length } }, &fd, fd >= 0, 0 }, flags);
}

static void take_fds(const struct cmsghdr *header, struct parcel *parcel, size_t room)
{
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= header->cmsg_len; at += sizeof(int)) {
        int fd;

        memcpy(&fd, (const char *)header + at, sizeof(fd));
        if (parcel->fd_count < room)
            parcel->fds[parcel->fd_count++] = fd;
        else
            close(fd);
    }
}

int fdpass_receive_parcel(int socket, struct parcel *parcel)
{
    union control control;
    struct msghdr message = { .msg_iov = parcel->parts,
                              .msg_iovlen = ARRAY_LEN(parcel->parts),
                              .msg_control = &control,
                              .msg_controllen = sizeof(control) };
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    size_t room = parcel->fd_count;

    parcel->fd_count = 0;
    if (length < 0)
        return -errno;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header; header = CMSG_NXTHDR(&message, header)) {
        if (header->cmsg_type == SCM_RIGHTS)
            take_fds(header, parcel, room);
        else if (header->cmsg_type == SCM_CREDENTIALS)
            memcpy(&parcel->sender, CMSG_DATA(header) + offsetof(struct ucred, pid), sizeof(parcel->sender));
    }
    return message.msg_flags & MSG_TRUNC ? -EMSGSIZE : (int)length;
}
