#include "ledger/arguments.h"

#include "common/json_scan.h"
#include "common/text.h"
#include "config/secret_words.h"
#include "secrets/redact.h"

enum {
    STRING_LIMIT = 256, /* So that a file's content leaves room for its path. */
};

/* Decoded first: in the JSON, the escape in "\nghp_..." would hide where the key starts. */
static void add_string(struct buf *out, struct json string, const struct strlist *keys)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf clean = { 0 };

    json_string_decode(string, &text);
    redact_with_keys(&clean, buf_str(&text), text.length, keys);
    if (clean.length > STRING_LIMIT) {
        size_t end = STRING_LIMIT;

        while (end && (clean.data[end] & 0xc0) == 0x80)
            end--;
        buf_set_length(&clean, end);
        buf_add_str(&clean, "…");
    }
    text_add_json(out, buf_str(&clean), clean.length);
}

static bool names_secret(struct json key)
{
    AUTO_BUF struct buf name = { 0 };

    return json_string_decode(key, &name) && credential_name_in_text(buf_str(&name), name.length);
}

static void add_value(struct buf *out, struct json value, const struct strlist *keys, size_t limit)
{
    enum json_type type = json_type(value);
    const char *comma = "";

    if (type == JSON_STRING) {
        add_string(out, value, keys);
        return;
    }
    buf_add(out, value.text, type >= JSON_ARRAY ? 1 : value.length < STRING_LIMIT ? value.length : STRING_LIMIT);
    for (struct json_cursor cursor = { 0 }; out->length <= limit && json_next(value, &cursor); comma = ",") {
        buf_add_str(out, comma);
        if (cursor.key.text) {
            add_string(out, cursor.key, keys);
            buf_add_char(out, ':');
        }
        if (names_secret(cursor.key))
            buf_add_str(out, "\"" REDACTED "\"");
        else
            add_value(out, cursor.value, keys, limit);
    }
    if (type >= JSON_ARRAY)
        buf_add_str(out, out->length > limit ? "…" : type == JSON_ARRAY ? "]" : "}");
}

void arguments_add_redacted(struct buf *out, const char *text, const struct strlist *keys, size_t limit)
{
    struct json value;

    if (json_validate(text, strlen(text), JSON_ALLOW_DUPLICATES, &value, NULL) == 0)
        add_value(out, value, keys, limit);
    else
        buf_add_str(out, text);
}
