#include "mcp/outline.h"

enum {
    STRING_LIMIT = 1024,
};

static void keep(struct outline *outline, char byte)
{
    if (outline->depth <= 1 && outline->length < sizeof(outline->text))
        outline->text[outline->length++] = byte;
}

static void feed_string(struct outline *outline, char byte)
{
    outline->in_string = outline->escaped || byte != '"';
    outline->escaped = !outline->escaped && byte == '\\';
    if (outline->length - outline->string_start > STRING_LIMIT) {
        outline->length = outline->string_start + 1;
        outline->too_long = true;
    }
    if (!outline->too_long || !outline->in_string)
        keep(outline, byte);
}

void outline_feed(struct outline *outline, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        char byte = bytes[at];

        if (outline->in_string) {
            feed_string(outline, byte);
            continue;
        }
        if (byte == '"') {
            outline->in_string = true;
            outline->too_long = false;
            outline->string_start = outline->length;
        }
        outline->depth -= (byte == '}' || byte == ']') && outline->depth;
        if (byte != ' ')
            keep(outline, byte);
        outline->depth += byte == '{' || byte == '[';
    }
}

struct json outline_value(const struct outline *outline)
{
    struct json value;

    return json_validate(outline->text, outline->length, JSON_ALLOW_DUPLICATES, &value, NULL) < 0 ? (struct json){ 0 }
                                                                                                  : value;
}
