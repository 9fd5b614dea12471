/* What a holder knows of its session's calls, and what one may do to another. */
#pragma once

#include <sys/types.h>

#include "common/buf.h"
#include "common/map.h"
#include "session/wire.h"

/* One connection. A call's stays open until its supervisor and its keeper have both gone. */
struct client {
    int socket;
    enum client_state {
        CLIENT_VISITS, /* It has not joined. */
        CLIENT_CALLS,
        CLIENT_STAYS, /* The call has returned. */
        CLIENT_STOPS, /* It waits for the session's end. */
    } state;
    struct buf rights;
    pid_t keeper;
    int keeper_pidfd;
    struct map sockets;    /* Keys to uint64_t. */
    struct map temp_files; /* What to remove if the call leaves without having done so. */
};

struct clients {
    struct client *items;
    size_t count;
};

void clients_add(struct clients *clients, int socket);
/* The last takes its place. */
void clients_drop(struct clients *clients, struct client *client);
unsigned clients_count(const struct clients *clients, enum client_state state);

enum peer_access calls_access_to(const struct clients *clients, const struct client *asker, pid_t pid);
uint64_t calls_find_socket(const struct clients *clients, const struct client *asker, const struct buf *key);
