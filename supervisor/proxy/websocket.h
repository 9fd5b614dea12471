/* Scrubbing the frames that a WebSocket's server sends. No I/O. */
#pragma once

#include "proxy/scrub.h"

/* Start from the zero value with the scrubber's `swaps` set. */
struct websocket {
    struct scrubber scrubber; /* Of the message that is under way. */
    uint8_t head[10];
    size_t head_length;
    uint64_t left; /* Of the frame's payload, once its head is whole. */
    struct buf payload;
};

/* False for a frame that cannot be read. */
bool websocket_feed(struct websocket *websocket, const char *bytes, size_t length, struct buf *out);
void websocket_free(struct websocket *websocket);
