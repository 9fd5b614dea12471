/* Cuts a stream of bytes into lines, however it arrives. No I/O. */
#pragma once

#include "mcp/outline.h"

#define MCP_MESSAGE_LIMIT ((size_t)64 * 1024 * 1024)
#define MCP_OVER_LIMIT "it is over the limit of 64 MiB"

struct frame {
    const char *text; /* The line with its LF; NULL for one that was over the limit. */
    size_t length;
    struct json outline; /* Only for that one. */
};

/* The length of a line that ends in LF, without that or a CR before it. */
static inline size_t frame_content_length(const char *text, size_t length)
{
    return length - (length >= 2 && text[length - 2] == '\r' ? 2 : 1);
}

/* Set the first three; the rest starts as zero. */
struct framer {
    size_t limit; /* For a line without its LF. */
    void (*deliver)(void *context, const struct frame *frame);
    void *context;
    struct buf partial;
    bool overflowed;
    struct outline outline;
};

void framer_feed(struct framer *framer, const char *bytes, size_t length);

/* Delivers a last line that lacks its LF, with one, and leaves nothing allocated. */
void framer_finish(struct framer *framer);
