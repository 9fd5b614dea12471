/* Scrubbing a reply's body, which may be compressed. No I/O. */
#pragma once

#include <zlib.h>

#include "proxy/scrub.h"

enum coding {
    CODING_NONE,
    CODING_GZIP,
    CODING_DEFLATE,
};

/*
 * A compressed body is compressed anew. A body that must keep its length, compressed or not, passes as it is, and stops
 * with a flaw before the first value in it.
 */
struct body {
    struct scrubber scrubber;
    enum coding coding;
    bool keeps_length;
    const char *flaw;
    z_stream inflater, deflater;
    bool is_in_member;
    struct buf withheld; /* Compressed bytes that end in what may be the start of a value. */
};

void body_start(struct body *body, const struct swaps *swaps, enum coding coding, bool keeps_length);
void body_feed(struct body *body, const char *bytes, size_t length, struct buf *out);
void body_finish(struct body *body, struct buf *out);
/* Leaves the zero value. */
void body_free(struct body *body);
