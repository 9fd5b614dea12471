/* The run's own listeners, which it may always connect to. */
#pragma once

#include "broker/network.h"

enum listeners {
    LISTENERS_FOREIGN, /* Also when we cannot tell. */
    LISTENERS_NONE,
    LISTENERS_OWN,
};

/* Each is called once the kernel has done it: listen, bind to a path (the file is open as `file`), bind to "@NAME". */
void own_sockets_add_tcp(struct network *network, int socket);
void own_sockets_add_file(struct network *network, int file);
void own_sockets_add_abstract(struct network *network, int socket);

/* Who would get a connection to this local address. */
enum listeners own_sockets_at(struct network *network, const struct endpoint *endpoint);

bool own_sockets_has_file(struct network *network, int file);
bool own_sockets_has_abstract(struct network *network, int type, const struct address *address);
