#include "proxy/reply.h"

#include <strings.h>

enum {
    COLLECT_LIMIT = 1024 * 1024,
};

static const char *const framing_headers[] = { "Content-Length", "Transfer-Encoding" };
/* We never ask for these. Any other word is not a compression: servers put "UTF-8" and "aws-chunked" there. */
static const char *const unread_codings[] = { "br", "zstd", "compress", "x-compress", "dcb", "dcz", "bzip2", "xz" };

static void read_coding(struct reply *reply)
{
    size_t count = 0;
    const char *name = header_find(&reply->reader.headers, "Content-Encoding", &count);

    if (!name)
        return;
    if (count > 1 || strpbrk(name, ",;") || HEADER_IS_IN(name, unread_codings))
        reply->flaw = "it is compressed in a way that was not asked for, and may repeat a credential";
    else if (strcasecmp(name, "gzip") == 0 || strcasecmp(name, "x-gzip") == 0)
        reply->coding = CODING_GZIP;
    else if (strcasecmp(name, "deflate") == 0)
        reply->coding = CODING_DEFLATE;
}

/* Takes `start`, and puts it before the headers. */
static void write_headers(struct reply *reply, struct buf *start, const struct buf *list)
{
    FOR_EACH_HEADER(header, list)
        /* With no body, they tell of the one that a GET would have. */
        if (reply->reader.framing == FRAMING_NONE || !HEADER_IS_IN(header.name, framing_headers))
            header_write(start, header.name, header.value);
    reply->was_scrubbed |= scrub_all(reply->swaps, false, buf_str(start), start->length, &reply->out);
    buf_free(start);
}

static void write_head(struct reply *reply, uint64_t length)
{
    const struct http_reader *reader = &reply->reader;
    struct buf head = { 0 };

    buf_format(&head, "HTTP/1.%u %03u %s\r\n", reader->parser.http_minor, reader->parser.status_code,
               buf_str(&reader->start));
    write_headers(reply, &head, &reader->headers);
    framing_write_head_end(&reply->out, reader->framing, length);
    reply->has_begun = true;
}

/* A short reply is held until it is whole, so that its length can be put right. */
static bool should_collect(const struct http_reader *reader)
{
    const char *type = header_find(&reader->headers, "Content-Type", NULL);

    return reader->framing == FRAMING_LENGTH && reader->length <= COLLECT_LIMIT &&
           !(type && strcasestr(type, "text/event-stream"));
}

static void take_head(struct reply *reply)
{
    const struct http_reader *reader = &reply->reader;
    bool is_scrubbed = reply->swaps->count && reader->stage != READER_DONE;
    bool is_range = reader->parser.status_code == HTTP_STATUS_PARTIAL_CONTENT;

    if (is_scrubbed)
        read_coding(reply);
    if (reply->flaw)
        return;
    reply->is_collected = is_scrubbed && !is_range && should_collect(reader);
    body_start(&reply->body, reply->swaps, reply->coding, reader->framing == FRAMING_LENGTH || is_range);
    if (!reply->is_collected)
        write_head(reply, reader->length);
}

static void pass_scratch(struct reply *reply)
{
    framing_write_data(&reply->out, reply->reader.framing, reply->scratch.data, reply->scratch.length);
    buf_set_length(&reply->scratch, 0);
    reply->flaw = reply->body.flaw;
    reply->was_scrubbed |= reply->body.scrubber.has_hit && !reply->flaw;
}

static void take_body(void *context, const char *bytes, size_t length)
{
    struct reply *reply = context;

    if (reply->is_collected) {
        buf_add(&reply->scratch, bytes, length);
    } else if (!reply->flaw) {
        body_feed(&reply->body, bytes, length,
                  reply->reader.framing == FRAMING_CHUNKED ? &reply->scratch : &reply->out);
        pass_scratch(reply);
    }
}

static void scrub_collected(struct reply *reply, struct buf *out)
{
    buf_set_length(out, 0);
    body_feed(&reply->body, buf_str(&reply->scratch), reply->scratch.length, out);
    body_finish(&reply->body, out);
}

static void write_collected(struct reply *reply)
{
    AUTO_BUF struct buf clean = { 0 };

    /* The first pass leaves a body with no value in it as it is, byte for byte. */
    scrub_collected(reply, &clean);
    if (reply->body.scrubber.has_hit) {
        body_free(&reply->body);
        body_start(&reply->body, reply->swaps, reply->coding, false);
        scrub_collected(reply, &clean);
    }
    reply->flaw = reply->body.flaw;
    if (reply->flaw)
        return;
    reply->was_scrubbed |= reply->body.scrubber.has_hit;
    write_head(reply, clean.length);
    buf_add(&reply->out, buf_str(&clean), clean.length);
}

static void take_end(struct reply *reply)
{
    if (reply->is_collected) {
        write_collected(reply);
    } else {
        body_finish(&reply->body, &reply->scratch);
        pass_scratch(reply);
    }
    if (!reply->flaw && reply->reader.framing == FRAMING_CHUNKED) {
        struct buf last = { 0 };

        buf_add_str(&last, "0\r\n");
        write_headers(reply, &last, &reply->reader.trailers);
        buf_add_str(&reply->out, "\r\n");
    }
}

void reply_start(struct reply *reply, const struct swaps *swaps, bool answers_head)
{
    body_free(&reply->body);
    buf_free(&reply->scratch);
    *reply = (struct reply){ .reader = reply->reader, .swaps = swaps, .out = reply->out };
    reply->reader.take_body = take_body;
    reply->reader.context = reply;
    reply->reader.answers_head = answers_head;
    http_reader_start(&reply->reader, HTTP_RESPONSE);
}

void reply_free(struct reply *reply)
{
    http_reader_free(&reply->reader);
    body_free(&reply->body);
    buf_free(&reply->out);
    buf_free(&reply->scratch);
}

size_t reply_feed(struct reply *reply, const char *bytes, size_t length)
{
    struct http_reader *reader = &reply->reader;
    size_t taken = 0;

    while (taken < length && !reply->flaw && reader->stage != READER_DONE) {
        bool had_head = reader->stage == READER_IN_BODY;

        taken += http_reader_feed(reader, bytes + taken, length - taken);
        if (reader->flaw)
            reply->flaw = reader->flaw;
        if (!reply->flaw && !had_head && reader->stage >= READER_IN_BODY)
            take_head(reply);
        if (!reply->flaw && reader->stage == READER_DONE)
            take_end(reply);
        unsigned status = reader->parser.status_code;

        if (reply_is_done(reply) && status < HTTP_STATUS_OK && status != HTTP_STATUS_SWITCHING_PROTOCOLS) {
            bool was_scrubbed = reply->was_scrubbed;

            reply_start(reply, reply->swaps, reader->answers_head);
            reply->was_scrubbed = was_scrubbed;
        }
    }
    return taken;
}

void reply_end(struct reply *reply)
{
    struct http_reader *reader = &reply->reader;

    if (reply->flaw || reader->stage == READER_DONE)
        return;
    if (reader->stage == READER_IN_BODY && reader->framing == FRAMING_CLOSE) {
        reader->stage = READER_DONE;
        take_end(reply);
    } else {
        reply->flaw = "the server closed the connection before its end";
    }
}
