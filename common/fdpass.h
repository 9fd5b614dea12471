/* Messages that may carry one descriptor, over a Unix socket. These make only system calls, so the shim can use them.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

/* `fd` may be -1. Never raises SIGPIPE. */
int fdpass_send_parts(int socket, struct iovec parts[], size_t count, int fd, int flags);

static inline int fdpass_send(int socket, const void *bytes, size_t length, int fd, int flags)
{
    return fdpass_send_parts(socket, &(struct iovec){ (void *)bytes, length }, 1, fd, flags);
}

/*
 * Returns the message's length; -EMSGSIZE if it was longer than `size`. `*ret_fd` is the close-on-exec descriptor that
 * came with it, or -1. `ret_sender` may be NULL; it needs SO_PASSCRED.
 */
int fdpass_receive(int socket, void *into, size_t size, int *ret_fd, pid_t *ret_sender);
