#include "judge/judge.h"

#include "common/text.h"
#include "secrets/redact.h"

/* The decision model takes 32k tokens, and dense text comes to about two bytes a token. */
#define MAX_STATE 60000
#define MAX_CALL 40000

static const char *const unshown[] = { "version", "pid" };

static size_t count_shell_operators(const struct buf *text)
{
    size_t count = 0;

    for (size_t i = 0; i < text->length; i++)
        count += text->data[i] && strchr(";|&<>`(\n", text->data[i]);
    return count;
}

/* Appends one member of the call. False if redacting took out what a shell would run, as in TOKEN="$(command)". */
static bool add_member(struct buf *out, const struct request *request, const char *key, struct json value)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf redacted = { 0 };

    if (!json_string_decode(value, &text))
        buf_add(&text, value.text, value.length);
    redact_with_keys(&redacted, buf_str(&text), text.length, &request->secrets);
    buf_format(out, "%s\"%s\":", str_ends(out->data, "{") ? "" : ",", key);
    text_add_json(out, buf_str(&redacted), redacted.length);
    return count_shell_operators(&redacted) == count_shell_operators(&text) ||
           !(str_eq(key, "target") || str_eq(key, "arguments"));
}

int state_build(const struct request *request, struct buf *ret, struct error *error)
{
    buf_add_str(ret, "{\"call\":{");
    for (struct json_cursor member = { 0 }; json_next(request->call, &member);) {
        AUTO_FREE char *key = json_string_dup(member.key);

        if (key && !STR_IN(key, unshown) && !add_member(ret, request, key, member.value))
            return error_set(error, -EINVAL, "redacting a secret would hide shell syntax in the call");
    }
    buf_add_char(ret, '}');
    if (ret->length > MAX_CALL)
        return error_set(error, -E2BIG, "the call is over %d bytes, too long to show whole", MAX_CALL);

    int result = history_add(ret, request, MAX_STATE - ret->length, error);
    buf_add_char(ret, '}');
    return result;
}
