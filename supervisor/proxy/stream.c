#include "proxy/stream.h"

#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    READ_SIZE = 256 * 1024,
};

static BIO_METHOD *stream_method;

void queue_drop(struct queue *queue, size_t count)
{
    queue->done += count;
    if (queue->done < queue->bytes.length)
        return;
    queue->done = 0;
    buf_set_length(&queue->bytes, 0);
}

void stream_open(struct stream *stream, int fd)
{
    stream->fd = fd;
    /* Each write is all that there is for now. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

static void receive_into(struct stream *stream, struct buf *into)
{
    ssize_t got = TEMP_FAILURE_RETRY(recv(stream->fd, buf_reserve(into, READ_SIZE), READ_SIZE, MSG_DONTWAIT));

    stream->is_readable = got == READ_SIZE;
    if (got == 0 || (got < 0 && errno != EAGAIN)) {
        stream->has_ended = true;
        stream->was_cut = got < 0 || stream->ssl;
        stream->was_reset |= got < 0 && errno != EPIPE;
    }
    buf_set_length(into, into->length + (got < 0 ? 0 : (size_t)got));
}

/* We read ahead ourselves: OpenSSL would move all that is left to the front of its buffer after each record. */
static int bio_read(BIO *bio, char *into, size_t room, size_t *ret_got)
{
    struct stream *stream = BIO_get_data(bio);

    BIO_clear_retry_flags(bio);
    *ret_got = queue_length(&stream->raw) < room ? queue_length(&stream->raw) : room;
    if (!*ret_got) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(into, queue_front(&stream->raw), *ret_got);
    queue_drop(&stream->raw, *ret_got);
    return 1;
}

/* Records pile up in `out`, so that many go in one system call and SSL_write() never has to be repeated. */
static int bio_write(BIO *bio, const char *bytes, size_t length, size_t *ret_written)
{
    struct stream *stream = BIO_get_data(bio);

    if (!stream->is_broken)
        buf_add(&stream->out.bytes, bytes, length);
    *ret_written = length;
    return 1;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_method(void)
{
    stream_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "stream");
    if (!stream_method)
        out_of_memory();
    BIO_meth_set_read_ex(stream_method, bio_read);
    BIO_meth_set_write_ex(stream_method, bio_write);
    BIO_meth_set_ctrl(stream_method, bio_control);
}

int stream_start_tls(struct stream *stream, SSL *ssl, int64_t deadline_ms)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_method);
    BIO *bio = BIO_new(stream_method);
    if (!bio)
        out_of_memory();
    BIO_set_data(bio, stream);
    SSL_set_bio(ssl, bio, bio);
    stream->ssl = ssl;
    stream->raw = stream->in;
    stream->in = (struct queue){ 0 };
    for (ERR_clear_error();;) {
        int result = SSL_do_handshake(ssl), why = SSL_get_error(ssl, result);

        stream_send(stream);
        if (why != SSL_ERROR_WANT_READ)
            return result == 1 ? 0 : -EPROTO;
        if (stream->has_ended)
            return -EPIPE;
        if (!stream_wait(&(struct stream_wish){ stream, true }, 1, deadline_ms))
            return -ETIMEDOUT;
        receive_into(stream, &stream->raw.bytes);
    }
}

void stream_free(struct stream *stream)
{
    SSL_free(stream->ssl);
    fd_close(&stream->fd);
    buf_free(&stream->in.bytes);
    buf_free(&stream->out.bytes);
    buf_free(&stream->raw.bytes);
    *stream = (struct stream)STREAM_INIT;
}

static void decrypt(struct stream *stream)
{
    struct buf *in = &stream->in.bytes;

    for (size_t got = 0; queue_length(&stream->raw); buf_set_length(in, in->length + got)) {
        if (SSL_read_ex(stream->ssl, buf_reserve(in, SSL3_RT_MAX_PLAIN_LENGTH), SSL3_RT_MAX_PLAIN_LENGTH, &got))
            continue;
        int why = SSL_get_error(stream->ssl, 0);

        if (why != SSL_ERROR_WANT_READ) {
            stream->has_ended = true;
            stream->was_cut = why != SSL_ERROR_ZERO_RETURN;
            ERR_clear_error();
        }
        buf_set_length(in, in->length);
        return;
    }
}

bool stream_receive(struct stream *stream)
{
    if (stream->fd < 0 || stream->has_ended || (!stream->is_readable && !queue_length(&stream->raw)))
        return false;
    if (!queue_length(&stream->raw))
        receive_into(stream, stream->ssl ? &stream->raw.bytes : &stream->in.bytes);
    if (stream->ssl)
        decrypt(stream);
    return true;
}

void stream_write(struct stream *stream, const char *bytes, size_t length)
{
    if (!length || stream->is_broken || stream->is_closing)
        return;
    if (!stream->ssl) {
        buf_add(&stream->out.bytes, bytes, length);
    } else if (!SSL_write_ex(stream->ssl, bytes, length, &length)) {
        stream->is_broken = true;
        ERR_clear_error();
    }
}

void stream_close(struct stream *stream, bool is_cut)
{
    if (stream->ssl && !stream->is_closing && !is_cut && SSL_shutdown(stream->ssl) < 0)
        ERR_clear_error();
    stream->is_closing = true;
}

static void set_reset_on_close(const struct stream *stream, bool resets)
{
    setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = resets }, sizeof(struct linger));
}

void stream_guard_end(struct stream *stream)
{
    set_reset_on_close(stream, true);
}

void stream_reset(struct stream *stream)
{
    stream->is_closing = stream->ends_in_reset = true;
}

bool stream_send(struct stream *stream)
{
    size_t length = queue_length(&stream->out);
    ssize_t sent = length ? send(stream->fd, queue_front(&stream->out), length, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;

    if (sent < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    stream->is_broken |= sent < 0;
    stream->was_reset |= sent < 0 && errno == ECONNRESET;
    if (length)
        queue_drop(&stream->out, sent < 0 ? length : (size_t)sent);
    if (stream->is_closing && !stream->is_closed && !queue_length(&stream->out)) {
        stream->is_broken |= stream->ends_in_reset;
        if (!stream->ends_in_reset) {
            set_reset_on_close(stream, false);
            shutdown(stream->fd, SHUT_WR);
        }
        stream->is_closed = true;
    }
    return length > 0;
}

bool stream_wait(const struct stream_wish wishes[], size_t count, int64_t deadline_ms)
{
    struct pollfd fds[2];
    int64_t left = deadline_ms ? deadline_ms - monotonic_ms() : -1;

    if (deadline_ms && left <= 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct stream *stream = wishes[i].stream;
        int events = (wishes[i].reads && !stream->has_ended ? POLLIN : 0) | (queue_length(&stream->out) ? POLLOUT : 0);

        fds[i] = (struct pollfd){ events ? stream->fd : -1, (short)events, 0 };
    }
    int ready = poll(fds, count, left > INT_MAX ? INT_MAX : (int)left);

    for (size_t i = 0; ready > 0 && i < count; i++)
        wishes[i].stream->is_readable |= (fds[i].revents & ~POLLOUT) != 0;
    return ready != 0;
}

int stream_await_more(struct stream *stream, int64_t deadline_ms)
{
    for (size_t had = queue_length(&stream->in);;) {
        stream_send(stream);
        stream_receive(stream);
        if (queue_length(&stream->in) > had)
            return 0;
        if (stream->has_ended)
            return -EPIPE;
        if (!stream->is_readable && !stream_wait(&(struct stream_wish){ stream, true }, 1, deadline_ms))
            return -ETIMEDOUT;
    }
}
