#include "judge/judge.h"

#include "common/text.h"
#include "secrets/redact.h"

/* One pasted log must not push out the rest of the conversation. */
#define MAX_TEXT 8000

/* How a line of a tool's output starts if it reports a denial, by Pegg or by pegg-run. */
static const char *const denial_starts[] = { "permission denied for tool", "pegg-run: " };

/* Any other role, such as "tool" or "function", carries output. */
static const char *const roles[] = { "system", "developer", "user", "assistant", "model" };

static const char *role_of(struct json message)
{
    for (size_t i = 0; i < ARRAY_LEN(roles); i++)
        if (json_string_is(json_member(message, "role"), roles[i]))
            return roles[i];
    return NULL;
}

/* Appends a string's text, or any other value's JSON, as a line. */
static void add_line(struct buf *out, struct json value)
{
    if (json_type(value) == JSON_MISSING || json_type(value) == JSON_NULL)
        return;
    buf_add_str(out, out->length ? "\n" : "");
    if (!json_string_decode(value, out))
        buf_add(out, value.text, value.length);
}

static void add_call(struct buf *calls, struct json call, const char *arguments_key)
{
    add_line(calls, json_member(call, "name"));
    add_line(calls, json_member(call, arguments_key));
}

/* A block of Anthropic's or OpenAI's `content`, or one of Gemini's `parts`. What is not known is left out. */
static void read_part(struct json part, struct buf *text, struct buf *calls)
{
    struct json type = json_member(part, "type");

    if (json_type(part) == JSON_STRING)
        add_line(text, part);
    else if (json_string_is(type, "tool_use"))
        add_call(calls, part, "input");
    else if (json_type(type) == JSON_MISSING || json_string_is(type, "text") || json_string_is(type, "input_text") ||
             json_string_is(type, "output_text"))
        add_line(text, json_member(part, "text"));
    add_call(calls, json_member(part, "functionCall"), "args");
}

static void read_message(struct json message, struct buf *text, struct buf *calls)
{
    struct json content = json_member(message, "content");

    if (json_type(content) == JSON_MISSING)
        content = json_member(message, "parts");
    if (json_type(content) == JSON_STRING)
        add_line(text, content);
    for (struct json_cursor part = { 0 }; json_type(content) == JSON_ARRAY && json_next(content, &part);)
        read_part(part.value, text, calls);
    for (struct json_cursor call = { 0 }; json_next(json_member(message, "tool_calls"), &call);) {
        struct json function = json_member(call.value, "function");

        add_call(calls, json_type(function) == JSON_OBJECT ? function : call.value, "arguments");
    }
}

/* All of a result that is marked as an error. OpenAI's form has no mark, so of any other the lines that report one. */
static void read_result(struct json result, struct buf *errors)
{
    AUTO_BUF struct buf output = { 0 };
    AUTO_BUF struct buf unused = { 0 };
    bool failed = json_type(json_member(result, "is_error")) == JSON_TRUE;

    if (json_type(json_member(result, "error")) != JSON_FALSE)
        add_line(errors, json_member(result, "error"));
    read_message(result, &output, &unused);
    if (json_type(json_member(result, "output")) == JSON_STRING)
        add_line(&output, json_member(result, "output"));
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n"));)
        if (failed || STR_STARTS_ANY(line, denial_starts) ||
            (line == output.data && strncasecmp(line, "error:", strlen("error:")) == 0))
            buf_format(errors, "%s%s", errors->length ? "\n" : "", line);
}

/* A result is a message of its own, or a block of Anthropic's or a part of Gemini's. */
static void read_errors(struct json message, struct buf *errors)
{
    static const char *const lists[] = { "content", "parts" };

    if (!role_of(message))
        read_result(message, errors);
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        for (struct json_cursor part = { 0 }; json_next(json_member(message, lists[i]), &part);)
            read_result(json_string_is(json_member(part.value, "type"), "tool_result")
                            ? part.value
                            : json_member(json_member(part.value, "functionResponse"), "response"),
                        errors);
}

static size_t character_start(const char *text, size_t at)
{
    while (at > 0 && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Redacting comes first, since half of a secret is not recognised. */
static void add_field(struct buf *out, const struct request *request, const char *key, const struct buf *text)
{
    AUTO_BUF struct buf whole = { 0 };
    AUTO_BUF struct buf ends = { 0 };
    const struct buf *shown = &whole;

    if (text->length == 0)
        return;
    redact_with_keys(&whole, text->data, text->length, &request->secrets);
    if (whole.length > MAX_TEXT) {
        size_t tail = character_start(whole.data, whole.length - MAX_TEXT / 2);

        buf_add(&ends, whole.data, character_start(whole.data, MAX_TEXT / 2));
        buf_add_str(&ends, "\n[...]\n");
        buf_add(&ends, whole.data + tail, whole.length - tail);
        shown = &ends;
    }
    buf_format(out, ",\"%s\":", key);
    text_add_json(out, shown->data, shown->length);
}

/* Appends nothing for a message with nothing to show. */
static void add_message(struct buf *out, const struct request *request, struct json message)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf calls = { 0 };
    AUTO_BUF struct buf errors = { 0 };
    const char *role = role_of(message);

    if (role)
        read_message(message, &text, &calls);
    read_errors(message, &errors);
    if (text.length + calls.length + errors.length == 0)
        return;
    buf_format(out, "{\"role\":\"%s\"", role ? role : "tool");
    add_field(out, request, "text", &text);
    add_field(out, request, "tool_calls", &calls);
    add_field(out, request, "tool_errors", &errors);
    buf_add_char(out, '}');
}

static int parse(const struct request *request, struct json *ret, struct error *error)
{
    size_t skip = text_bom_length(request->history, request->history_length);
    struct json_fault fault;

    if (skip + strspn(request->history + skip, " \t\r\n") == request->history_length)
        return 0;
    if (json_validate(request->history + skip, request->history_length - skip, JSON_ALLOW_DUPLICATES, ret, &fault) < 0)
        return error_set(error, -EINVAL, "the history, line %zu: %s", fault.line, fault.problem);
    if (json_type(*ret) != JSON_ARRAY)
        return error_set(error, -EINVAL, "the history is not a JSON array of messages");
    return 0;
}

int history_add(struct buf *out, const struct request *request, size_t budget, struct error *error)
{
    AUTO_STRLIST struct strlist newest_first = { 0 };
    AUTO_FREE struct json *messages = NULL;
    struct json all = { 0 };
    size_t count = 0;

    int result = parse(request, &all, error);
    if (result < 0)
        return result;
    for (struct json_cursor cursor = { 0 }; json_next(all, &cursor);) {
        if (json_type(cursor.value) != JSON_OBJECT)
            return error_set(error, -EINVAL, "message %zu of the history is not an object", count + 1);
        messages = array_grow(messages, count, sizeof(*messages));
        messages[count++] = cursor.value;
    }

    for (size_t used = 0; count > 0; count--) {
        AUTO_BUF struct buf message = { 0 };

        add_message(&message, request, messages[count - 1]);
        if (message.length == 0)
            continue;
        used += message.length + 1;
        if (used > budget)
            break;
        strlist_take(&newest_first, buf_take(&message));
    }
    buf_format(out, ",\"omitted_messages\":%zu,\"history\":[", count);
    for (size_t i = newest_first.count; i-- > 0;)
        buf_format(out, "%s%s", newest_first.items[i], i ? "," : "");
    buf_add_char(out, ']');
    return 0;
}
