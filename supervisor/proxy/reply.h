/* Writing a server's reply afresh for the client, with the values taken out and its framing kept true. No I/O. */
#pragma once

#include "proxy/body.h"
#include "proxy/reader.h"

struct reply {
    struct http_reader reader;
    const struct swaps *swaps;
    struct buf out;    /* For the client. The owner empties it. */
    const char *flaw;  /* If set, nothing more is passed on. */
    bool has_begun;    /* Some of it has been put in `out`. */
    bool was_scrubbed; /* It repeated a value. */

    /* Its own. */
    struct body body;
    enum coding coding;
    bool is_collected;
    struct buf scratch;
};

/* Readies `reply`, which may be the zero value. */
void reply_start(struct reply *reply, const struct swaps *swaps, bool answers_head);
void reply_free(struct reply *reply);

/* Returns how much it took: all, unless the reply has ended or has a flaw. Interim replies are passed on as they come.
 */
size_t reply_feed(struct reply *reply, const char *bytes, size_t length);

/* The server has closed the connection, which ends some replies and is a flaw in others. */
void reply_end(struct reply *reply);

static inline bool reply_is_done(const struct reply *reply)
{
    return reply->reader.stage == READER_DONE && !reply->flaw;
}
