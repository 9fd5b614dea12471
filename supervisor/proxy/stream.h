/* A socket, with or without TLS, that never blocks. */
#pragma once

#include <openssl/ssl.h>

#include "common/buf.h"

/* Bytes that are used up from the front. */
struct queue {
    struct buf bytes;
    size_t done;
};

static inline size_t queue_length(const struct queue *queue)
{
    return queue->bytes.length - queue->done;
}

static inline const char *queue_front(const struct queue *queue)
{
    return buf_str(&queue->bytes) + queue->done;
}

void queue_drop(struct queue *queue, size_t count);

/* Start from STREAM_INIT. It must not move once it has TLS. */
struct stream {
    int fd;
    SSL *ssl;
    struct queue in;  /* Received and decrypted. */
    struct queue out; /* Encrypted and not yet sent. */
    struct queue raw; /* Received and not yet decrypted. */
    bool is_readable;
    bool has_ended; /* Nothing comes after `in`. */
    bool was_cut;   /* And that was no orderly end. */
    bool was_reset; /* The peer's kernel said so. */
    bool is_broken; /* Nothing can be sent, and what is written is dropped. */
    bool is_closing, is_closed, ends_in_reset;
};

#define STREAM_INIT \
    {               \
        .fd = -1    \
    }

/* Takes `fd`. */
void stream_open(struct stream *stream, int fd);
/* Takes `ssl`, which is to read `in` first, and shakes hands. -ETIMEDOUT, -EPIPE, or -EPROTO with OpenSSL's error
 * queued. */
int stream_start_tls(struct stream *stream, SSL *ssl, int64_t deadline_ms);
/* Leaves STREAM_INIT. */
void stream_free(struct stream *stream);

/* Adds to `in` what has come. False if there was nothing to try. */
bool stream_receive(struct stream *stream);

void stream_write(struct stream *stream, const char *bytes, size_t length);
/* Ends our side once `out` has been sent. With `is_cut`, TLS does not say that the end was meant. */
void stream_close(struct stream *stream, bool is_cut);
/* From now on any end but stream_close()'s, our death included, resets the connection and cannot pass for the end. */
void stream_guard_end(struct stream *stream);
/* Breaks a guarded stream once `out` has been sent. */
void stream_reset(struct stream *stream);
/* Sends what the socket will take. Returns whether anything changed. */
bool stream_send(struct stream *stream);

struct stream_wish {
    struct stream *stream;
    bool reads;
};

/* Waits until one of up to two streams can send what it has, or read if it wishes to. False past the deadline; 0 is
 * none. */
bool stream_wait(const struct stream_wish wishes[], size_t count, int64_t deadline_ms);

/* Sends all, and waits for more in `in`. -ETIMEDOUT, or -EPIPE at the end. */
int stream_await_more(struct stream *stream, int64_t deadline_ms);
