#include "proxy/body.h"

enum {
    STEP = 32 * 1024,
    WITHHELD_LIMIT = 1024 * 1024,
    GZIP_WRAPPER = 16, /* Added to zlib's window bits; so is the next. */
    EITHER_WRAPPER = 32,
    DEFLATE_MEMORY_LEVEL = 8,
};

void body_start(struct body *body, const struct swaps *swaps, enum coding coding, bool keeps_length)
{
    *body = (struct body){ .scrubber.swaps = swaps, .coding = coding, .keeps_length = keeps_length };
    if (coding == CODING_NONE)
        return;
    if (inflateInit2(&body->inflater, MAX_WBITS + EITHER_WRAPPER) != Z_OK ||
        (!keeps_length &&
         deflateInit2(&body->deflater, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + (coding == CODING_GZIP ? GZIP_WRAPPER : 0),
                      DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK))
        out_of_memory();
}

/* Takes `clean`. */
static void pack(struct body *body, struct buf *clean, int flush, struct buf *out)
{
    z_stream *stream = &body->deflater;

    stream->next_in = (Bytef *)clean->data;
    stream->avail_in = (uInt)clean->length;
    for (stream->avail_out = 0; !body->keeps_length && stream->avail_out == 0;) {
        stream->next_out = (Bytef *)buf_reserve(out, STEP);
        stream->avail_out = STEP;
        deflate(stream, flush);
        buf_set_length(out, out->length + STEP - stream->avail_out);
    }
    buf_set_length(clean, 0);
}

/* Returns how many bytes `bytes` unpacked to. */
static size_t repack(struct body *body, const char *bytes, size_t length, struct buf *out)
{
    AUTO_BUF struct buf clean = { 0 };
    z_stream *stream = &body->inflater;
    size_t unpacked = 0;
    char plain[STEP];

    stream->next_in = (Bytef *)bytes;
    stream->avail_in = (uInt)length;
    do {
        stream->next_out = (Bytef *)plain;
        stream->avail_out = STEP;
        int result = inflate(stream, Z_SYNC_FLUSH);

        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
            body->flaw = "its compressed body cannot be read";
            return 0;
        }
        unpacked += STEP - stream->avail_out;
        scrubber_feed(&body->scrubber, plain, STEP - stream->avail_out, &clean);
        /* What is held goes on to the next gzip member, if there is one: ours is only ended with the body. */
        if (result == Z_STREAM_END)
            inflateReset(stream);
        body->is_in_member = stream->total_in > 0;
        pack(body, &clean, Z_NO_FLUSH, out);
    } while (stream->avail_in > 0 || stream->avail_out == 0);
    pack(body, &clean, Z_SYNC_FLUSH, out);
    return unpacked;
}

static void release(struct body *body, struct buf *out)
{
    buf_add(out, buf_str(&body->withheld), body->withheld.length);
    buf_set_length(&body->withheld, 0);
}

static void refuse_if_hit(struct body *body)
{
    if (body->scrubber.has_hit || body->withheld.length > WITHHELD_LIMIT)
        body->flaw = "it repeats a credential in a range or a long body, whose length cannot change";
}

/* For a plain body, whose last piece went to `out` from `start` on. */
static void take_back_if_hit(struct body *body, struct buf *out, size_t start)
{
    if (body->keeps_length)
        refuse_if_hit(body);
    if (body->flaw)
        buf_set_length(out, start);
}

void body_feed(struct body *body, const char *bytes, size_t length, struct buf *out)
{
    size_t start = out->length;

    if (body->coding == CODING_NONE) {
        scrubber_feed(&body->scrubber, bytes, length, out);
        take_back_if_hit(body, out, start);
    }
    if (body->coding == CODING_NONE || body->flaw || !length)
        return;
    size_t unpacked = repack(body, bytes, length, out);

    if (!body->keeps_length)
        return;
    refuse_if_hit(body);
    if (body->flaw)
        return;
    if (unpacked >= body->scrubber.held.length)
        release(body, out);
    buf_add(body->scrubber.held.length ? &body->withheld : out, bytes, length);
}

void body_finish(struct body *body, struct buf *out)
{
    AUTO_BUF struct buf clean = { 0 };
    size_t start = out->length;

    scrubber_finish(&body->scrubber, body->coding == CODING_NONE ? out : &clean);
    if (body->coding == CODING_NONE)
        take_back_if_hit(body, out, start);
    if (body->coding == CODING_NONE || body->flaw)
        return;
    if (body->keeps_length)
        refuse_if_hit(body);
    if (!body->flaw)
        release(body, out);
    /* A body that was cut short, or is empty, stays so. */
    if (body->deflater.total_out > 0)
        pack(body, &clean, body->is_in_member ? Z_SYNC_FLUSH : Z_FINISH, out);
}

void body_free(struct body *body)
{
    inflateEnd(&body->inflater);
    deflateEnd(&body->deflater);
    scrubber_free(&body->scrubber);
    buf_free(&body->withheld);
    *body = (struct body){ 0 };
}
