/* pegg-proxy's handling of requests, replies and WebSocket frames. The first byte gives the size of a read. */
#include "proxy/websocket.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/proxy/passage.h"

static bool has_value(const struct buf *buf)
{
    return memmem(buf_str(buf), buf->length, VALUE, strlen(VALUE));
}

static void try_request(const struct input *input, size_t step)
{
    AUTO_PASSAGE struct passage whole, pieces, again, lent;

    pass_request(input->bytes, input->length, SIZE_MAX, 0, &whole);
    pass_request(input->bytes, input->length, step, 0, &pieces);
    pass_request(buf_str(&whole.out), whole.out.length, SIZE_MAX, 0, &again);
    pass_request(input->bytes, input->length, step, 1, &lent);
    REQUIRE(whole.is_done == pieces.is_done);
    if (!whole.is_done)
        return;
    REQUIRE(whole.taken == pieces.taken && buf_holds(&pieces.body, buf_str(&whole.body), whole.body.length));
    /* What is sent is one request, with the same body, that needs no more rewriting. */
    REQUIRE(again.is_done && again.taken == whole.out.length);
    REQUIRE(buf_holds(&again.out, whole.out.data, whole.out.length));
    REQUIRE(buf_holds(&again.body, buf_str(&whole.body), whole.body.length));
    if (memmem(input->bytes, input->length, "can", strlen("can")))
        return;
    /* A value that the client did not send is in a header that carries credentials, and nowhere else. */
    AUTO_PASSAGE struct passage received;

    pass_request(lent.out.data, lent.out.length, SIZE_MAX, 0, &received);
    REQUIRE(received.is_done && !has_value(&received.reader.start) && !has_value(&received.reader.trailers));
    REQUIRE(buf_holds(&received.body, buf_str(&whole.body), whole.body.length));
    FOR_EACH_HEADER(header, &received.reader.headers)
        REQUIRE(!strstr(header.value, VALUE) || loans_go_in_header(header.name));
}

static void collect(void *body, const char *bytes, size_t length)
{
    buf_add(body, bytes, length);
}

static void require_clean_unpacked(const struct buf *body)
{
    static char plain[1 << 20];
    z_stream stream = { (Bytef *)body->data, (uInt)body->length, .next_out = (Bytef *)plain,
                        .avail_out = sizeof(plain) };

    REQUIRE(inflateInit2(&stream, MAX_WBITS + 32) == Z_OK);
    inflate(&stream, Z_SYNC_FLUSH);
    REQUIRE(!memmem(plain, stream.total_out, VALUE, strlen(VALUE)));
    inflateEnd(&stream);
}

/* Reads what the client would get: it has no value, and it ends where the proxy says that it does. */
static void try_reply(const struct input *input, size_t step)
{
    AUTO_PASSAGE struct passage passage;
    AUTO_BUF struct buf body = { 0 };
    AUTO(http_reader_free) struct http_reader client = { .take_body = collect, .context = &body };
    size_t taken = 0;

    pass_reply(input->bytes, input->length, step, &passage);
    for (http_reader_start(&client, HTTP_RESPONSE); taken < passage.out.length;) {
        if (client.stage == READER_DONE) {
            REQUIRE(client.parser.status_code < HTTP_STATUS_OK);
            http_reader_start(&client, HTTP_RESPONSE);
        }
        taken += http_reader_feed(&client, passage.out.data + taken, passage.out.length - taken);
        REQUIRE(!client.flaw && !has_value(&client.start) && !has_value(&client.headers) &&
                !has_value(&client.trailers));
    }
    REQUIRE(!passage.is_done || client.stage == READER_DONE || client.framing == FRAMING_CLOSE);
    const char *coding = header_find(&client.headers, "Content-Encoding", NULL);

    if (coding && (strcasestr(coding, "gzip") || strcasestr(coding, "deflate")))
        require_clean_unpacked(str_eq(coding, "gzip") || str_eq(coding, "deflate") ? &body : &(struct buf){ 0 });
    else
        REQUIRE(!has_value(&body));
}

static void try_frames(const struct input *input, size_t step)
{
    AUTO(swaps_free) struct swaps swaps = { 0 };
    AUTO(websocket_free) struct websocket pieces = { .scrubber.swaps = &swaps }, whole = pieces;
    AUTO_BUF struct buf out = { 0 }, expected = { 0 };
    bool is_read = true;

    swaps_add(&swaps, VALUE, PLACEHOLDER);
    for (size_t at = 0; is_read && at < input->length; at += step)
        is_read =
            websocket_feed(&pieces, input->bytes + at, input->length - at < step ? input->length - at : step, &out);
    REQUIRE(is_read == websocket_feed(&whole, input->bytes, input->length, &expected));
    REQUIRE(buf_holds(&out, buf_str(&expected), expected.length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    size_t step = input_byte(&input) + 1U;

    try_request(&input, step);
    try_reply(&input, step);
    try_frames(&input, step);
    return 0;
}
