/* What the socket operations share. */
#pragma once

#include <pthread.h>

#include "common/map.h"
#include "ops/request.h"

struct host_names;

struct network {
    /* Then no process gets a datagram socket that can send: the supervisor sends for it, and answers DNS queries. */
    bool is_restricted;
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

/* Decides a connection or a datagram, which may always go to the run's own. -ECONNREFUSED if nobody would get it. */
int network_allow_reaching(struct request *request, uint8_t protocol, const struct endpoint *endpoint);

/* A Unix address as a path, or as "@NAME" with NULs shown as '@'. False if it is not one, or has no name. */
bool network_unix_name(const struct address *address, char ret[sizeof(address->local) + 1]);
