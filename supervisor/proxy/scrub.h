/* Replacing strings in a stream of bytes, wherever the reads happen to end. */
#pragma once

#include "common/buf.h"

enum {
    SWAP_LIMIT = 80,
};

struct swap {
    char *from; /* Not empty. */
    char *to;
};

/* The zero value is empty. */
struct swaps {
    struct swap items[SWAP_LIMIT];
    size_t count;
};

/* Copies both, unless `from` is there already. False if there is no room. */
bool swaps_add(struct swaps *swaps, const char *from, const char *to);
void swaps_free(struct swaps *swaps);

struct scrubber {
    const struct swaps *swaps;
    bool keeps_length; /* A replacement is cut, or filled with '*', to the length of what it replaces. */
    bool has_hit;
    struct buf held; /* The end of the input, for as long as it could be the start of a match. */
};

void scrubber_feed(struct scrubber *scrubber, const char *bytes, size_t length, struct buf *out);
/* Lets go of what is held. The scrubber can then take another stream. */
void scrubber_finish(struct scrubber *scrubber, struct buf *out);
void scrubber_free(struct scrubber *scrubber);

/* For a whole text. Returns whether anything was replaced. */
bool scrub_all(const struct swaps *swaps, bool keeps_length, const char *bytes, size_t length, struct buf *out);
