#include "mcp/framing.h"

static void keep(struct framer *framer, const char *bytes, size_t length)
{
    if (!framer->overflowed && length > framer->limit - framer->partial.length) {
        framer->overflowed = true;
        framer->outline = (struct outline){ 0 };
        outline_feed(&framer->outline, framer->partial.data, framer->partial.length);
        buf_free(&framer->partial);
    }
    if (framer->overflowed)
        outline_feed(&framer->outline, bytes, length);
    else if (length)
        buf_add(&framer->partial, bytes, length);
}

static void end_line(struct framer *framer)
{
    struct frame frame = { 0 };

    if (framer->overflowed) {
        frame.outline = outline_value(&framer->outline);
    } else {
        buf_add_char(&framer->partial, '\n');
        frame = (struct frame){ .text = framer->partial.data, .length = framer->partial.length };
    }
    framer->deliver(framer->context, &frame);
    framer->overflowed = false;
    buf_free(&framer->partial);
}

void framer_feed(struct framer *framer, const char *bytes, size_t length)
{
    const char *end = bytes + length;

    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = newline + 1) {
        keep(framer, bytes, (size_t)(newline - bytes));
        end_line(framer);
    }
    keep(framer, bytes, (size_t)(end - bytes));
}

void framer_finish(struct framer *framer)
{
    if (framer->partial.length || framer->overflowed)
        end_line(framer);
}
