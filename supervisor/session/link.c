#include "session/link.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "session/info.h"

enum {
    PATIENCE_SECONDS = 20,
};

static int the_link = -1;
static atomic_bool has_returned;
static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;

/* By way of the folder's descriptor, since an address has room for only 108 bytes. */
static struct sockaddr_un address_in(int dir)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    snprintf(address.sun_path, sizeof(address.sun_path), "%s/" SESSION_SOCKET, fd_path(dir).text);
    return address;
}

int session_connect(int dir)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(dir);
    struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -errno;
    return fd_take(&fd);
}

int session_listen(int dir)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = address_in(dir);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
        return -errno;
    return fd_take(&fd);
}

static int tell(int socket, struct session_message message, const void *bytes, size_t length)
{
    struct parcel parcel = { .parts = { { &message, sizeof(message) }, { (void *)bytes, length } } };

    return fdpass_send_parcel(socket, &parcel, 0);
}

int64_t session_ask(int socket, struct session_message message, const void *bytes, size_t length, struct buf *ret_bytes)
{
    struct session_message answer = { 0 };
    struct parcel parcel = { .parts = { { &answer, sizeof(answer) } } };
    int result = tell(socket, message, bytes, length);

    if (ret_bytes)
        parcel.parts[1] = (struct iovec){ buf_reserve(ret_bytes, SESSION_MESSAGE_LIMIT), SESSION_MESSAGE_LIMIT };
    if (result == 0)
        result = fdpass_receive_parcel(socket, &parcel);
    if (result < (int)sizeof(answer) || answer.kind != message.kind) {
        /* A late answer would be taken for that of the next question. */
        shutdown(socket, SHUT_RDWR);
        return result < 0 ? result : -ECONNRESET;
    }
    if (ret_bytes)
        buf_set_length(ret_bytes, (size_t)result - sizeof(answer));
    return answer.number;
}

int session_tell_of_process(int socket, struct session_message message)
{
    AUTO_CLOSE int pidfd = or_errno(syscall(SYS_pidfd_open, (pid_t)message.number, 0));

    return pidfd < 0 ? pidfd : fdpass_send(socket, &message, sizeof(message), pidfd, 0);
}

void link_set(int socket)
{
    fd_close(&the_link);
    the_link = socket;
}

int link_socket(void)
{
    return the_link;
}

/* 0 if there is no answer. */
static int64_t ask(struct session_message message, const void *bytes, size_t length)
{
    if (the_link < 0)
        return 0;
    LOCK_SCOPE(&asking);
    int64_t answer = session_ask(the_link, message, bytes, length, NULL);
    return answer < 0 ? 0 : answer;
}

enum peer_access link_access_to(pid_t pid)
{
    return (enum peer_access)ask((struct session_message){ SESSION_PROCESS, .number = pid }, NULL, 0);
}

void link_offer_socket(const void *key, size_t length, uint64_t value)
{
    (void)ask((struct session_message){ SESSION_SOCKET_OWN, .number = (int64_t)value }, key, length);
}

uint64_t link_find_socket(const void *key, size_t length)
{
    return (uint64_t)ask((struct session_message){ .kind = SESSION_SOCKET_KNOWN }, key, length);
}

void link_tell_sweeper(const void *note, size_t length)
{
    if (the_link >= 0)
        (void)tell(the_link, (struct session_message){ .kind = SESSION_SWEEP }, note, length);
}

bool link_has_returned(void)
{
    return has_returned;
}

void link_tell_of_return(void)
{
    has_returned = true;
    (void)tell(the_link, (struct session_message){ .kind = SESSION_RETURNED }, NULL, 0);
}
