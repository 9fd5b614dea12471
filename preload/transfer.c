/*
 * Sending and receiving while the network is restricted. A UDP socket then fails every send with EPIPE, bar a sendto
 * with an address, which the supervisor decides and performs: so the other forms are made again as that one.
 */
#include <netinet/in.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "preload/hook.h"

enum {
    DATAGRAM_LIMIT = 65535,
};

static int protocol_of(int fd)
{
    int protocol = 0;

    RAW(getsockopt, fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){ sizeof(protocol) });
    return protocol;
}

static bool was_muted(int fd, ssize_t result)
{
    return result < 0 && errno == EPIPE && protocol_of(fd) == IPPROTO_UDP;
}

/* With no address, to the socket's peer. */
static long send_addressed(int fd, const void *bytes, size_t length, int flags, const void *address, socklen_t size)
{
    struct sockaddr_storage peer;

    if (!address) {
        address = &peer;
        size = sizeof(peer);
        if (RAW(getpeername, fd, &peer, &size) < 0)
            return -EDESTADDRREQ;
    }
    return RAW_RETRY(sendto, fd, bytes, length, flags, address, size);
}

static long send_gathered(int fd, const struct msghdr *message, int flags)
{
    size_t length = 0;

    /* Control data can change what is sent, as by cutting it into segments, and sendto cannot carry it. */
    if (message->msg_controllen)
        return -EPIPE;
    long whole = RAW(mmap, NULL, DATAGRAM_LIMIT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole < 0)
        return whole;
    long result = 0;
    for (size_t i = 0; result == 0 && i < message->msg_iovlen; i++) {
        const struct iovec *part = &message->msg_iov[i];

        if (part->iov_len > DATAGRAM_LIMIT - length)
            result = -EMSGSIZE;
        else if (part->iov_len)
            memcpy((char *)whole + length, part->iov_base, part->iov_len);
        length += part->iov_len;
    }
    if (result == 0)
        result = send_addressed(fd, (void *)whole, length, flags, message->msg_name, message->msg_namelen);
    RAW(munmap, whole, DATAGRAM_LIMIT);
    return result;
}

HOOK ssize_t send(int fd, const void *bytes, size_t length, int flags)
{
    ssize_t result = NEXT(send)(fd, bytes, length, flags);

    return was_muted(fd, result) ? as_libc(send_addressed(fd, bytes, length, flags, NULL, 0)) : result;
}

HOOK ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t result = NEXT(sendmsg)(fd, message, flags);

    return was_muted(fd, result) ? as_libc(send_gathered(fd, message, flags)) : result;
}

HOOK int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags)
{
    int sent = NEXT(sendmmsg)(fd, messages, count, flags);

    if (!was_muted(fd, sent))
        return sent;
    for (sent = 0; (unsigned)sent < count; sent++) {
        long length = send_gathered(fd, &messages[sent].msg_hdr, flags);

        if (length < 0)
            return sent ? sent : as_libc(length);
        messages[sent].msg_len = (unsigned)length;
    }
    return sent;
}

/*
 * A receive with no flags that may want the sender's address is trapped, in case it is a reply to a look-up. Those
 * never come on a real TCP or UDP socket, so there a flag that receiving ignores takes the call past the filter.
 */
static int untrapped(int fd, int flags)
{
    int protocol = flags ? 0 : protocol_of(fd);

    return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP ? MSG_NOSIGNAL : flags;
}

HOOK ssize_t recvfrom(int fd, void *bytes, size_t length, int flags, __SOCKADDR_ARG address, socklen_t *size)
{
    return NEXT(recvfrom)(fd, bytes, length, address.__sockaddr__ ? untrapped(fd, flags) : flags, address, size);
}

HOOK ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    return NEXT(recvmsg)(fd, message, untrapped(fd, flags));
}
