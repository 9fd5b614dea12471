/* Getting hold of the caller's sockets. */
#pragma once

#include "ops/net/network.h"

/*
 * Sets the request's `socket`. Where descriptors cannot be copied from a process, we made the socket and kept it until
 * it was connected or listening: after that this gives -EISCONN.
 */
int sockets_fetch(struct request *request);

/* What a second connect gives on a socket that we have let go of. Programs make one to learn how the first went. */
int sockets_connect_again(const struct request *request);

/* Lets go of the request's socket, if we kept it, so that the caller's close is the last. */
void sockets_let_go(const struct request *request);

/* Lets go of those that the sandbox has closed. */
void sockets_sweep(struct network *network);

/* The inode of the socket that the caller has as `fd`. */
int sockets_inode(const struct caller *caller, int fd, uint64_t *ret);

/* Whether any sandboxed process has this socket open. */
bool sockets_is_held(uint64_t inode);
