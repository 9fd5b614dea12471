#include "ledger/payload.h"

#include "common/text.h"
#include "secrets/redact.h"

struct payload payload_start(const struct judge_config *judge)
{
    struct payload payload = { .judge = judge };

    buf_reserve(&payload.text, 1000);
    return payload;
}

void payload_free(struct payload *payload)
{
    buf_free(&payload->text);
    buf_free(&payload->scratch);
}

/* Adds the key, then `before`, `value` and `after` as they are. */
static void add_member(struct payload *payload, const char *key, const char *before, const char *value,
                       const char *after)
{
    char *at = buf_reserve(&payload->text, strlen(key) + strlen(value) + 8);

    if (payload->text.length && at[-1] != '\n')
        *at++ = ',';
    *at++ = '"';
    at = stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(at, key), "\":"), before), value), after);
    payload->text.length = (size_t)(at - payload->text.data);
}

void payload_add_name(struct payload *payload, const char *key, const char *name)
{
    if (name)
        add_member(payload, key, "\"", name, "\"");
}

void payload_add_names(struct payload *payload, const char *key, const char *only_name)
{
    add_member(payload, key, "[\"", only_name, "\"]");
}

/* Cuts `text` to the cap, an ellipsis included. A byte that is not UTF-8 will be written as four characters. */
static void cap(struct buf *text)
{
    size_t characters = 0, fits = 0;

    if (text->length <= PAYLOAD_MAX_CHARACTERS / 4)
        return;
    for (size_t at = 0; at < text->length && characters <= PAYLOAD_MAX_CHARACTERS;) {
        uint32_t code;
        size_t size = utf8_decode(text->data + at, text->length - at, &code);

        characters += size ? 1 : 4;
        at += size ? size : 1;
        fits = characters < PAYLOAD_MAX_CHARACTERS ? at : fits;
    }
    if (characters > PAYLOAD_MAX_CHARACTERS) {
        buf_set_length(text, fits);
        buf_add_str(text, "…");
    }
}

static bool add_string(struct payload *payload, const char *text)
{
    struct buf *clean = &payload->scratch;

    buf_set_length(clean, 0);
    redact_with_keys(clean, text, strlen(text), &payload->judge->keys);
    cap(clean);
    text_add_json(&payload->text, clean->data, clean->length);
    return str_eq(buf_str(clean), text);
}

bool payload_add_text(struct payload *payload, const char *key, const char *text)
{
    if (text)
        add_member(payload, key, "", "", "");
    return !text || add_string(payload, text);
}

bool payload_add_texts(struct payload *payload, const char *key, const struct strlist *texts)
{
    bool is_exact = texts->count <= PAYLOAD_MAX_ITEMS;

    add_member(payload, key, "[", "", "");
    for (size_t i = 0; i < texts->count && i < PAYLOAD_MAX_ITEMS; i++) {
        buf_add_str(&payload->text, i ? "," : "");
        is_exact &= add_string(payload, texts->items[i]);
    }
    buf_add_char(&payload->text, ']');
    return is_exact;
}

char *decimal_before(char *end, uint64_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

void payload_add_number(struct payload *payload, const char *key, int64_t number)
{
    char digits[24] = "";
    uint64_t size = number < 0 ? -(uint64_t)number : (uint64_t)number;

    add_member(payload, key, number < 0 ? "-" : "", decimal_before(digits + sizeof(digits) - 1, size), "");
}

void payload_add_bool(struct payload *payload, const char *key, bool value)
{
    add_member(payload, key, "", value ? "true" : "false", "");
}
