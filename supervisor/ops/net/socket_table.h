/* The kernel's list of the machine's TCP and UDP sockets. */
#pragma once

#include "ops/address.h"

struct listed_socket {
    struct endpoint bound;
    uint64_t cookie;
    uint64_t inode;
    uint8_t state; /* TCP_LISTEN and so on. */
};

/* Calls `visit` for each socket of `family` and `protocol` whose state has its bit in `states`. */
int socket_table_walk(uint8_t family, uint8_t protocol, uint32_t states,
                      void (*visit)(const struct listed_socket *socket, void *context), void *context);
