/* Messages that carry descriptors, over a Unix socket. These make only system calls, so the shim can use them. */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

enum {
    FDPASS_LIMIT = 64,
};

struct parcel {
    struct iovec parts[2];
    int *fds;
    size_t fd_count; /* To receive, how many there is room for; any more are closed. */
    pid_t sender;    /* Received, if the socket has SO_PASSCRED. */
};

/* Never raises SIGPIPE. */
int fdpass_send_parcel(int socket, struct parcel *parcel, int flags);

/* Returns the message's length; -EMSGSIZE if it did not fit. The descriptors are close-on-exec. */
int fdpass_receive_parcel(int socket, struct parcel *parcel);

/* `fd` may be -1. */
int fdpass_send(int socket, const void *bytes, size_t length, int fd, int flags);
