#include "common/text.h"

#define FIRST_WIDE_CHARACTER 0x1100

size_t utf8_decode(const char *text, size_t length, uint32_t *ret_code)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text;

    if (length == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *ret_code = bytes[0];
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;

    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *ret_code = code;
    return size;
}

bool text_is_utf8(const char *text)
{
    uint32_t code;

    for (size_t left = strlen(text), size; left; text += size, left -= size) {
        size = utf8_decode(text, left, &code);
        if (!size)
            return false;
    }
    return true;
}

size_t text_bom_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* C1 controls, and the characters that hide, break or reorder the text around them. */
static bool is_invisible(uint32_t code)
{
    return (code >= 0x80 && code <= 0x9f) || code == 0x61c || code == 0x200b || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) || code == 0xfeff;
}

void text_add_escaped(struct buf *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(text + at, length - at, &code);

        if (code == '\n' || code == '\t' || code == '\r')
            buf_add_str(out, code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r");
        else if (size == 0 || code < 0x20 || code == 0x7f)
            buf_format(out, "\\x%02x", (unsigned char)text[at]);
        else if (is_invisible(code))
            buf_format(out, "\\u%04x", code);
        else
            buf_add(out, text + at, size);
        at += size ? size : 1;
    }
}

void text_add_json(struct buf *out, const char *text, size_t length)
{
    size_t plain = 0;

    buf_add_char(out, '"');
    for (size_t at = 0; at < length;) {
        uint32_t code = (unsigned char)text[at];
        size_t size = code < 0x80 ? 1 : utf8_decode(text + at, length - at, &code);

        if (code < 0x7f ? code >= 0x20 && code != '"' && code != '\\' : size && code != 0x7f && !is_invisible(code)) {
            at += size;
            continue;
        }
        buf_add(out, text + plain, at - plain);
        if (size == 0)
            buf_format(out, "\\\\x%02x", (unsigned char)text[at]);
        else if (code == '"' || code == '\\' || code == '\n')
            buf_format(out, "\\%c", code == '\n' ? 'n' : (char)code);
        else
            buf_format(out, "\\u%04x", code);
        at += size ? size : 1;
        plain = at;
    }
    buf_add(out, text + plain, length - plain);
    buf_add_char(out, '"');
}

void text_add_json_member(struct buf *out, const char *key, const char *text)
{
    if (!text)
        return;
    buf_format(out, ",\"%s\":", key);
    text_add_json(out, text, strlen(text));
}

void text_add_shell_word(struct buf *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";

    if (text[0] && text[strspn(text, plain)] == '\0') {
        buf_add_str(out, text);
        return;
    }
    buf_add_char(out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buf_add_str(out, "'\\''");
        else
            buf_add_char(out, *text);
    }
    buf_add_char(out, '\'');
}

void text_add_glob_literal(struct buf *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\*?[]{}!~", *text))
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
}

size_t text_fitting(const char *text, size_t length, size_t width)
{
    size_t at = 0;

    while (at < length) {
        uint32_t code = 0;
        size_t size = utf8_decode(text + at, length - at, &code);
        size_t columns = code >= FIRST_WIDE_CHARACTER ? 2 : 1;

        if (columns > width)
            break;
        width -= columns;
        at += size ? size : 1;
    }
    return at;
}
