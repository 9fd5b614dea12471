#include "gate/canonical.h"

#include <stdio.h>

#include "common/text.h"
#include "proc/sha.h"

struct member {
    struct buf key;
    struct json value;
};

void canonical_add_string(struct buf *out, const char *text, size_t length)
{
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";

    buf_add_char(out, '"');
    for (size_t at = 0; at < length;) {
        uint32_t code = 0xfffd;
        size_t size = utf8_decode(text + at, length - at, &code);
        const char *special = memchr(escaped, text[at], sizeof(escaped) - 1);

        size = size ? size : 1;
        if (special)
            buf_format(out, "\\%c", letters[special - escaped]);
        else if (code < 0x20 || code == '<' || code == '>' || code == '&' || code == 0x2028 || code == 0x2029)
            buf_format(out, "\\u%04x", code);
        else
            buf_add(out, text + at, size);
        at += size;
    }
    buf_add_char(out, '"');
}

/* The fewest digits that read back as `number`, with an exponent only below 1e-6 and from 1e21. */
static void add_double(struct buf *out, double number)
{
    char text[32];
    int decimals = -1;

    do
        snprintf(text, sizeof(text), "%.*e", ++decimals, number);
    while (decimals < 16 && strtod(text, NULL) != number);

    char *mark = strchrnul(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    *mark = '\0';
    if (exponent < -6 || exponent >= 21) {
        buf_format(out, "%se%+d", text, exponent);
    } else if (decimals > exponent) {
        buf_format(out, "%.*f", decimals - exponent, number);
    } else {
        for (const char *digit = text; *digit; digit++)
            if (*digit != '.')
                buf_add_char(out, *digit);
        for (int i = decimals; i < exponent; i++)
            buf_add_char(out, '0');
    }
}

static void add_number(struct buf *out, struct json value)
{
    bool integer = true;
    double number;

    for (size_t i = 0; i < value.length; i++)
        integer = integer && !strchr(".eE", value.text[i]);
    if (integer || !json_double(value, &number))
        buf_add(out, value.text, value.length);
    else
        add_double(out, number);
}

static int compare_members(const void *left, const void *right)
{
    const struct buf *a = &((const struct member *)left)->key, *b = &((const struct member *)right)->key;
    int order = memcmp(buf_str(a), buf_str(b), a->length < b->length ? a->length : b->length);

    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

static void add_object(struct buf *out, struct json object)
{
    AUTO_FREE struct member *members = NULL;
    size_t count = 0;

    for (struct json_cursor cursor = { 0 }; json_next(object, &cursor); count++) {
        members = array_grow(members, count, sizeof(*members));
        members[count] = (struct member){ .value = cursor.value };
        json_string_decode(cursor.key, &members[count].key);
    }
    if (members)
        qsort(members, count, sizeof(*members), compare_members);

    buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        buf_add_str(out, i ? "," : "");
        canonical_add_string(out, members[i].key.data, members[i].key.length);
        buf_add_char(out, ':');
        canonical_add_value(out, members[i].value);
        buf_free(&members[i].key);
    }
    buf_add_char(out, '}');
}

static void add_array(struct buf *out, struct json array)
{
    const char *separator = "";

    buf_add_char(out, '[');
    for (struct json_cursor cursor = { 0 }; json_next(array, &cursor); separator = ",") {
        buf_add_str(out, separator);
        canonical_add_value(out, cursor.value);
    }
    buf_add_char(out, ']');
}

void canonical_add_value(struct buf *out, struct json value)
{
    AUTO_BUF struct buf text = { 0 };

    switch (json_type(value)) {
    case JSON_OBJECT:
        add_object(out, value);
        break;
    case JSON_ARRAY:
        add_array(out, value);
        break;
    case JSON_NUMBER:
        add_number(out, value);
        break;
    case JSON_STRING:
        json_string_decode(value, &text);
        canonical_add_string(out, text.data, text.length);
        break;
    case JSON_MISSING:
        buf_add_str(out, "null");
        break;
    default:
        buf_add(out, value.text, value.length);
    }
}

int canonical_hash(const struct buf *canonical, struct canonical_hash *ret, struct error *error)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX sha;

    if (sha256_start(&sha) < 0)
        return error_set(error, -ELIBACC, "cannot load SHA-256 from " SHA_LIBRARY);
    sha256_add(&sha, buf_str(canonical), canonical->length);
    sha256_finish(&sha, digest);
    for (size_t i = 0; i < sizeof(digest); i++)
        snprintf(ret->hex + i * 2, 3, "%02x", digest[i]);
    return 0;
}
