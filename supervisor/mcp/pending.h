/* The client's requests that have had no response. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "common/map.h"
#include "mcp/message.h"

#define MCP_PENDING_LIMIT 200000

/* Start with `lock` initialised and the rest zero. */
struct pending {
    pthread_mutex_t lock;
    struct map requests;
    uint64_t tickets;
};

/* How a question can be put to the client during a call. */
enum asking {
    ASKING_NOT,
    ASKING_BY_REQUEST,
    ASKING_BY_RESULT,
};

struct request_note {
    uint64_t ticket; /* Tells this request from a later one with its id. 0: there is no such request. */
    bool lists_tools;
    char tool[129]; /* For the ledger, if it is a call: MCP allows names of 128 characters. */
    int64_t began_ms;
    enum asking asking;
    bool at_server;          /* It is a call, and has been let through. */
    uint64_t denials_before; /* The count of the server's denials at that time. */
};

/* Returns the ticket, or 0 past the limit. */
uint64_t pending_add(struct pending *pending, const struct message *request, enum asking asking);
void pending_mark_sent(struct pending *pending, struct json id, uint64_t denials_before);
struct request_note pending_find(struct pending *pending, struct json id);
struct request_note pending_remove(struct pending *pending, struct json id);
size_t pending_count(struct pending *pending);

/* Calls `visit`, with the lock held, for each request until it returns true. */
void pending_visit(struct pending *pending,
                   bool (*visit)(void *context, struct json id, const struct request_note *note), void *context);

/* Removes every request, and gives their ids as the keys of a map. */
struct map pending_take_all(struct pending *pending);
