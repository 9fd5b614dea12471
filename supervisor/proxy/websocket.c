#include "proxy/websocket.h"

enum {
    /* In a frame's first byte. */
    FINAL = 0x80,
    EXTENDED = 0x70,
    CONTROL = 0x08,
    /* In its second. */
    MASKED = 0x80,
    LENGTH_IN_2 = 126,
    LENGTH_IN_8 = 127,

    FRAGMENT_SIZE = 1024 * 1024,
};

static size_t length_bytes(uint8_t second)
{
    return second == LENGTH_IN_8 ? 8 : second == LENGTH_IN_2 ? 2 : 0;
}

static bool has_head(const struct websocket *websocket)
{
    return websocket->head_length >= 2 && websocket->head_length == 2 + length_bytes(websocket->head[1]);
}

/* No extension was offered, a server does not mask, and a control frame is short. */
static bool read_head(struct websocket *websocket)
{
    const uint8_t *head = websocket->head;

    websocket->left = length_bytes(head[1]) ? 0 : head[1];
    for (size_t i = 2; i < websocket->head_length; i++)
        websocket->left = websocket->left << 8 | head[i];
    return !(head[0] & EXTENDED) && !(head[1] & MASKED) && !(head[0] & CONTROL && length_bytes(head[1]));
}

static void write_frame(struct websocket *websocket, uint8_t first, struct buf *out)
{
    struct buf *payload = &websocket->payload;
    uint8_t second = payload->length > UINT16_MAX     ? LENGTH_IN_8
                     : payload->length >= LENGTH_IN_2 ? LENGTH_IN_2
                                                      : (uint8_t)payload->length;

    buf_add(out, (uint8_t[]){ first, second }, 2);
    for (size_t i = length_bytes(second); i > 0; i--)
        buf_add_char(out, (char)((uint64_t)payload->length >> 8 * (i - 1)));
    if (first & CONTROL)
        websocket->scrubber.has_hit |=
            scrub_all(websocket->scrubber.swaps, true, buf_str(payload), payload->length, out);
    else
        buf_add(out, buf_str(payload), payload->length);
    buf_set_length(payload, 0);
}

static void take_payload(struct websocket *websocket, const char *bytes, size_t length, struct buf *out)
{
    uint8_t first = websocket->head[0];

    websocket->left -= length;
    if (first & CONTROL)
        buf_add(&websocket->payload, bytes, length);
    else
        scrubber_feed(&websocket->scrubber, bytes, length, &websocket->payload);
    if (!websocket->left) {
        if (first & FINAL && !(first & CONTROL))
            scrubber_finish(&websocket->scrubber, &websocket->payload);
        write_frame(websocket, first, out);
        websocket->head_length = 0;
    } else if (websocket->payload.length >= FRAGMENT_SIZE) {
        /* The rest becomes a continuation, whose opcode is 0. */
        write_frame(websocket, first & (uint8_t)~FINAL, out);
        websocket->head[0] &= FINAL;
    }
}

bool websocket_feed(struct websocket *websocket, const char *bytes, size_t length, struct buf *out)
{
    for (const char *end = bytes + length; bytes < end;) {
        if (!has_head(websocket)) {
            websocket->head[websocket->head_length++] = (uint8_t)*bytes++;
            if (!has_head(websocket))
                continue;
            if (!read_head(websocket))
                return false;
        }
        size_t part = websocket->left < (uint64_t)(end - bytes) ? (size_t)websocket->left : (size_t)(end - bytes);

        take_payload(websocket, bytes, part, out);
        bytes += part;
    }
    return true;
}

void websocket_free(struct websocket *websocket)
{
    scrubber_free(&websocket->scrubber);
    buf_free(&websocket->payload);
}
