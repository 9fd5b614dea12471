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

struct request_note {
    uint64_t ticket; /* Tells this request from a later one with its id. 0: there is no such request. */
    bool lists_tools;
    char tool[129]; /* For the ledger, if it is a call: MCP allows names of 128 characters. */
    int64_t began_ms;
};

/* Returns the ticket, or 0 past the limit. */
uint64_t pending_add(struct pending *pending, const struct message *request);
struct request_note pending_find(struct pending *pending, struct json id);
struct request_note pending_remove(struct pending *pending, struct json id);
size_t pending_count(struct pending *pending);

/* Removes every request, and appends an error with `text` for each, a line apiece. */
void pending_fail_all(struct pending *pending, const char *text, struct buf *out);
