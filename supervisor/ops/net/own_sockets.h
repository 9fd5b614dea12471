/* The run's own listeners, which it may always connect to. */
#pragma once

#include "ops/net/network.h"

enum listeners {
    LISTENERS_FOREIGN, /* Also when we cannot tell. */
    LISTENERS_NONE,
    LISTENERS_OWN,
};

/* A TCP socket that listens or a UDP one with a port; a bind to a path, which is open as `file`; a bind to "@NAME". */
void own_sockets_add_ip(struct network *network, int socket);
void own_sockets_add_file(struct network *network, int file);
void own_sockets_add_abstract(struct network *network, int socket);

/* Who would get what is sent to `endpoint`. Anything but loopback is foreign. */
enum listeners own_sockets_at(struct network *network, uint8_t protocol, const struct endpoint *endpoint);

bool own_sockets_has_file(struct network *network, int file);
bool own_sockets_has_abstract(struct network *network, int type, const struct address *address);
