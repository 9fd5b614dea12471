/* Reads values out of a text that json_validate() has accepted. */
#include <math.h>

#include "common/json_scan.h"
#include "common/json_tokens.h"

enum json_type json_type(struct json value)
{
    static const enum json_type by_first[128] = {
        ['n'] = JSON_NULL,   ['f'] = JSON_FALSE, ['t'] = JSON_TRUE,
        ['"'] = JSON_STRING, ['['] = JSON_ARRAY, ['{'] = JSON_OBJECT,
    };

    if (!value.text)
        return JSON_MISSING;
    enum json_type type = by_first[value.text[0] & 0x7f];
    return type == JSON_MISSING ? JSON_NUMBER : type;
}

/* The valid value that starts at `first`, inside a parent that ends at `end`. */
static struct json value_at(const char *first, const char *end)
{
    const char *at = first;

    if (*at == '"' || *at == '{' || *at == '[') {
        size_t depth = 0;

        do {
            depth += *at == '{' || *at == '[';
            depth -= *at == '}' || *at == ']';
            at = *at == '"' ? string_end(at, end) : at + 1;
        } while (depth);
    } else {
        while (*at != ',' && *at != '}' && *at != ']' && !is_space(*at))
            at++;
    }
    return (struct json){ first, (size_t)(at - first) };
}

static const char *skip_separator(const char *at)
{
    while (*at == ',' || *at == ':' || is_space(*at))
        at++;
    return at;
}

bool json_next(struct json parent, struct json_cursor *cursor)
{
    enum json_type type = json_type(parent);
    if (type != JSON_OBJECT && type != JSON_ARRAY)
        return false;

    const char *end = parent.text + parent.length;
    const char *at = skip_separator(cursor->value.text ? cursor->value.text + cursor->value.length : parent.text + 1);
    if (at == end - 1)
        return false;
    if (type == JSON_OBJECT) {
        cursor->key = value_at(at, end);
        at = skip_separator(at + cursor->key.length);
    }
    cursor->value = value_at(at, end);
    return true;
}

struct json json_member(struct json object, const char *name)
{
    if (json_type(object) == JSON_OBJECT)
        for (struct json_cursor cursor = { 0 }; json_next(object, &cursor);)
            if (json_string_is(cursor.key, name))
                return cursor.value;
    return (struct json){ 0 };
}

bool json_string_is(struct json value, const char *text)
{
    if (json_type(value) != JSON_STRING)
        return false;

    size_t same = 0;
    const char *at = value.text + 1;
    while (at[same] == text[same] && at[same] != '\\' && at[same] != '"')
        same++;
    if (at[same] != '\\')
        return at[same] == '"' && text[same] == '\0';

    AUTO_BUF struct buf decoded = { 0 };
    json_string_decode(value, &decoded);
    return decoded.length == strlen(text) && str_eq(buf_str(&decoded), text);
}

static void add_utf8(struct buf *out, uint32_t code)
{
    static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    size_t extra = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4];

    for (size_t i = extra; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[extra] | code);
    buf_add(out, bytes, extra + 1);
}

bool json_string_decode(struct json value, struct buf *out)
{
    if (json_type(value) != JSON_STRING)
        return false;
    for (const char *at = value.text + 1, *end = value.text + value.length - 1;;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        uint32_t code = 0;

        buf_add(out, at, (size_t)((escape ? escape : end) - at));
        if (!escape)
            return true;
        at = escape + read_escape(escape, end, &code);
        add_utf8(out, is_surrogate(code) ? 0xfffd : code);
    }
}

char *json_string_dup(struct json value)
{
    AUTO_BUF struct buf decoded = { 0 };

    if (!json_string_decode(value, &decoded) || strlen(buf_str(&decoded)) != decoded.length)
        return NULL;
    return buf_take(&decoded);
}

bool json_integer(struct json value, int64_t *ret)
{
    if (json_type(value) != JSON_NUMBER)
        return false;

    bool negative = value.text[0] == '-';
    int64_t number = 0;
    for (size_t i = negative; i < value.length; i++) {
        int digit = value.text[i] - '0';

        if (!is_digit(value.text[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, negative ? -digit : digit, &number))
            return false;
    }
    *ret = number;
    return true;
}

bool json_double(struct json value, double *ret)
{
    if (json_type(value) != JSON_NUMBER)
        return false;

    AUTO_FREE char *text = xstrndup(value.text, value.length);
    *ret = strtod(text, NULL);
    return isfinite(*ret);
}
