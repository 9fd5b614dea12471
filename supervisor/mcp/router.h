/* What becomes of each message between an MCP client and its server. It does its I/O through `ports`. */
#pragma once

#include "decide/decide.h"
#include "mcp/call_denials.h"
#include "mcp/framing.h"
#include "mcp/questions.h"

#define MCP_BATCH_LIMIT 10000
#define MCP_HELD_LIMIT 256

enum side {
    SIDE_CLIENT,
    SIDE_SERVER,
    SIDE_COUNT,
};

/* These are called on several threads at once. */
struct router_ports {
    /* Sends whole lines. */
    void (*send)(void *context, enum side to, const char *text, size_t length);
    /* Decides on a call of the server's tool `name`; a denial's line is appended to `denial`. `ticket` is a held
     * call's. */
    enum decision (*decide)(void *context, const char *name, const char *arguments, enum patience patience,
                            uint64_t ticket, struct buf *denial);
    /* The server has answered a call. */
    void (*finished)(void *context, const char *name, bool failed, int64_t duration_ms);
    void *context;
};

struct router {
    struct router_ports ports;
    struct pending pending;
    struct questions questions;
    struct call_denials denials;
    bool handshake;    /* The client has sent `initialize`, so it speaks a revision from before 2026. */
    bool offers_forms; /* It said so there. */

    pthread_mutex_t lock;
    pthread_cond_t released;
    size_t held_count, held_bytes; /* Calls that wait at the gate, each on a thread of its own. */
};

void router_init(struct router *router, struct router_ports ports);

/* For a framer, with the router as its context. Each has one thread. */
void router_from_client(void *context, const struct frame *frame);
void router_from_server(void *context, const struct frame *frame);

/* Waits until no call is held. */
void router_settle(struct router *router);

/* Tells the client that its open requests will get no response. */
void router_fail_pending(struct router *router, const char *why);

/* Adds the names of a few of the tools that the server is working on. */
void router_list_calls(struct router *router, struct strlist *into);

/* For the two directions: a request has had its response, or needs none. */
struct request_note router_forget(struct router *router, struct json id);

/* For the two directions: sends the client one response of our own. */
void router_respond(struct router *router, const struct buf *response, bool batched);

/* For the two directions: answers for a line from `from` that goes no further, so that nobody waits on it. */
void router_refuse(struct router *router, enum side from, struct json outline, const char *problem);
