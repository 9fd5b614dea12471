/* What the socket operations share. */
#pragma once

#include <pthread.h>

#include "common/map.h"
#include "ops/address.h"
#include "ops/request.h"

struct host_names;

struct network {
    /* Then no process gets a datagram socket that can send: the supervisor sends for it, and answers DNS queries. */
    bool is_restricted;
    bool sees_lookups; /* That, or a credential is lent: then connect leads to a responder too. */
    struct host_names *names;

    pthread_mutex_t lock;
    struct map kept;       /* sockets.c */
    struct map own;        /* own_sockets.c */
    struct map responders; /* responder.c */
};

struct network *network_new(const struct policy *policy);

/* An action on `endpoint`, under whichever of its names decides the verdict. `names` keeps the name alive. */
void network_describe(struct request *request, enum network_op op, const struct endpoint *endpoint,
                      struct strlist *names, struct action *ret);

/* Describes and decides one action. */
int network_allow(struct request *request, enum network_op op, const struct endpoint *endpoint);

/*
 * Decides a connection or a datagram, which may always go to the run's own. Returns the route that it is to take;
 * -ECONNREFUSED if nobody would get it.
 */
int network_allow_reaching(struct request *request, uint8_t protocol, const struct endpoint *endpoint);

/* A Unix address as a path, or as "@NAME" with NULs shown as '@'. False if it is not one, or has no name. */
bool network_unix_name(const struct address *address, char ret[sizeof(address->local) + 1]);

/* datagrams.c: UDP. On a restricted network the sandbox's sockets receive but cannot send, and we send for them. */

/* Connects the request's UDP socket to `endpoint`, which is not a resolver. */
int datagrams_connect(struct request *request, const struct endpoint *endpoint);

/*
 * responder.c: DNS where we see look-ups. A denied name is never sent; an allowed one's addresses are learnt. On an
 * open network the queries are passed on as they are.
 */

/*
 * The caller is addressing a resolver. Puts a socket that leads to us in the place of its own, and answers the queries
 * that come on it. -EAGAIN if there are too many such sockets.
 */
int responder_start(struct request *request);

/* sockets.c: getting hold of the caller's sockets. */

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
/* The same for the processes of the session's other calls. */
bool sockets_is_held_by_peer(uint64_t inode);

/* own_sockets.c: the run's own listeners, which it may always connect to. */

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

/* socket_table.c: the kernel's list of the machine's TCP and UDP sockets. */

struct listed_socket {
    struct endpoint bound;
    uint64_t cookie;
    uint64_t inode;
    uint8_t state; /* TCP_LISTEN and so on. */
};

/* Calls `visit` for each socket of `family` and `protocol` on `port` (0: any) whose state has its bit in `states`. */
int socket_table_walk(uint8_t family, uint8_t protocol, uint32_t states, uint16_t port,
                      void (*visit)(const struct listed_socket *socket, void *context), void *context);
