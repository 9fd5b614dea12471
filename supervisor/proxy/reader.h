/* One HTTP/1 message at a time, read with http-parser and held to stricter rules than it has. No I/O. */
#pragma once

#include <http_parser.h>

#include "common/buf.h"

enum reader_stage {
    READER_IDLE,
    READER_IN_HEAD,
    READER_IN_BODY,
    READER_DONE,
};

enum framing {
    FRAMING_NONE,
    FRAMING_LENGTH,
    FRAMING_CHUNKED,
    FRAMING_CLOSE, /* A reply that ends with its connection. */
};

struct http_reader {
    /* Set by the owner. */
    void (*take_body)(void *context, const char *bytes, size_t length);
    void *context;
    bool answers_head; /* It reads the reply to a HEAD request. */

    bool is_oversized; /* That is its flaw. */
    bool keeps_alive;
    enum reader_stage stage;
    const char *flaw;             /* If set, the message is refused, and nothing more is read. */
    struct buf start;             /* A request's target, or a reply's reason. */
    struct buf headers, trailers; /* "NAME\0VALUE\0" for each. */
    http_parser parser;
    uint64_t length; /* With FRAMING_LENGTH. */
    enum framing framing;

    /* Its own. */
    bool is_in_value, has_head, follows_data;
    char last_framing_byte;
    const char *unchecked;
};

/* Readies the reader, which may be the zero value, for a message. */
void http_reader_start(struct http_reader *reader, enum http_parser_type type);
void http_reader_free(struct http_reader *reader);

/* Returns how much it took. It stops at the end of the head, before any of the body, and at the end of the message. */
size_t http_reader_feed(struct http_reader *reader, const char *bytes, size_t length);

struct header {
    const char *name;
    const char *value;
};

/* Steps through `headers` or `trailers`, from the zero value. */
bool header_next(const struct buf *list, struct header *header);
#define FOR_EACH_HEADER(header, list) for (struct header header = { 0 }; header_next(list, &(header));)

/* The first of that name, or NULL. `ret_count` may be NULL. */
const char *header_find(const struct buf *list, const char *name, size_t *ret_count);
bool header_is_in(const char *name, const char *const table[], size_t count);
#define HEADER_IS_IN(name, table) header_is_in(name, table, ARRAY_LEN(table))

void header_write(struct buf *out, const char *name, const char *value);

/* Writes the header that gives `framing`, if there is one, and the end of the head. */
void framing_write_head_end(struct buf *out, enum framing framing, uint64_t length);
void framing_write_data(struct buf *out, enum framing framing, const char *bytes, size_t length);
