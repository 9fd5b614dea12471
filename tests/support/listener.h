/* Sockets of the test's own, outside the run, that show whether anything reached them. The caller closes `fd`. */
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include "tests/support/world.h"

struct pollfd listen_unix(const char *name, bool abstract);

/* On 127.0.0.1, with `mark` standing for the port. `type` is SOCK_STREAM or SOCK_DGRAM. */
struct pollfd listen_loopback(struct world *world, int type, const char *mark);

/* Whether a connection was waiting; it is accepted and closed. */
bool listener_take(struct pollfd *listener);
