/* The server's latest denials, kept for the results of the calls that were open at the time. Any thread may call these.
 */
#pragma once

#include <pthread.h>

#include "common/buf.h"

#define CALL_DENIALS_KEPT 16

/* Start with `lock` initialised and the rest zero. */
struct call_denials {
    pthread_mutex_t lock;
    uint64_t count;
    struct call_denial {
        char *line;
        uint64_t number; /* The count when it was last added. */
    } latest[CALL_DENIALS_KEPT];
};

uint64_t call_denials_count(struct call_denials *denials);
void call_denials_add(struct call_denials *denials, const char *line);

/* Appends the lines that were added after the count was `since`, oldest first, with LF between them. */
void call_denials_list(struct call_denials *denials, uint64_t since, struct buf *out);
