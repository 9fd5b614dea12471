#include "tests/support/listener.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <sys/un.h>

static struct pollfd listen_at(int type, void *address, socklen_t length)
{
    int fd = socket(((struct sockaddr *)address)->sa_family, type | SOCK_CLOEXEC, 0);

    cr_assert(fd >= 0 && bind(fd, address, length) == 0 && getsockname(fd, address, &length) == 0);
    cr_assert(type == SOCK_DGRAM || listen(fd, 4) == 0);
    return (struct pollfd){ .fd = fd, .events = POLLIN };
}

struct pollfd listen_unix(const char *name, bool abstract)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    cr_assert_lt(strlen(name), sizeof(address.sun_path) - 1, "TMPDIR is too long for a socket's address");
    memcpy(address.sun_path + abstract, name, strlen(name) + 1);
    return listen_at(SOCK_STREAM, &address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name) + 1));
}

struct pollfd listen_loopback(struct world *world, int type, const char *mark)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    struct pollfd listener = listen_at(type, &address, sizeof(address));

    world_mark(world, mark, "%d", ntohs(address.sin_port));
    return listener;
}

bool listener_take(struct pollfd *listener)
{
    AUTO_CLOSE int connection = poll(listener, 1, 0) > 0 ? accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC) : -1;

    return connection >= 0;
}
