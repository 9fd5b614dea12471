/* connect. */
#include <sys/socket.h>

#include "preload/hook.h"
#include "preload/pipe.h"

HOOK int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    struct question question = {
        .head.op = WIRE_CONNECT, .payload = address.__sockaddr__, .length = length, .socket = fd
    };
    long result = 0;

    if (fd >= 0 && length <= sizeof(struct sockaddr_storage) && pipe_ask(&question, &result))
        return as_libc(result);
    return NEXT(connect)(fd, address, length);
}
