#include "mcp/message.h"

#include <ctype.h>

#include "common/text.h"
#include "mcp/framing.h"

static const char *const envelope_keys[] = { "id", "method", "params" };
static const char *const call_keys[] = { "name", "arguments" };
static const char *const gated_methods[] = { "tools/call" };

static const struct {
    const char *method;
    enum message_kind kind;
} methods[] = {
    { "tools/call", MESSAGE_CALL },
    { "tools/list", MESSAGE_LIST },
    { "initialize", MESSAGE_INITIALIZE },
    { "notifications/cancelled", MESSAGE_CANCEL },
};

/* Letters outside ASCII that case-insensitive parsers, such as Go's and Java's, take for ASCII ones. */
static const struct {
    uint32_t code;
    char letter;
} lookalikes[] = { { 0x17f, 's' }, { 0x212a, 'k' }, { 0x130, 'i' }, { 0x131, 'i' } };

/* Appends `string` as the most lenient parser would compare it: without case, spaces, dashes or underscores. */
static void add_folded(struct buf *out, const struct buf *string)
{
    for (size_t at = 0; at < string->length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(string->data + at, string->length - at, &code);

        for (size_t i = 0; i < ARRAY_LEN(lookalikes); i++)
            if (code == lookalikes[i].code)
                code = (uint32_t)lookalikes[i].letter;
        /* U+FFFD stands for half a surrogate pair, which some parsers drop. */
        if (code > ' ' && code != '-' && code != '_' && code != 0xfffd)
            buf_add_char(out, (char)(code < 0x80 ? tolower((int)code) : '?'));
        at += size ? size : 1;
    }
}

static bool passes_for(struct json string, const char *const names[], size_t count)
{
    AUTO_BUF struct buf exact = { 0 };
    AUTO_BUF struct buf folded = { 0 };

    if (!json_string_decode(string, &exact) || str_in(buf_str(&exact), names, count))
        return false;
    add_folded(&folded, &exact);
    return str_in(buf_str(&folded), names, count);
}

static bool has_lookalike_key(struct json object, const char *const names[], size_t count)
{
    for (struct json_cursor cursor = { 0 }; json_next(object, &cursor);)
        if (passes_for(cursor.key, names, count))
            return true;
    return false;
}

const char *message_parse(const char *text, size_t length, struct json *ret)
{
    size_t start = text_bom_length(text, length);
    size_t end = frame_content_length(text, length);
    struct json_fault fault;

    *ret = (struct json){ 0 };
    if (start + strspn(text + start, " \t") >= end)
        return NULL;
    /* It is space to JSON, but the end of a message to Python's and Node's line readers. */
    if (memchr(text, '\r', end))
        return "a carriage return inside the line";
    return json_validate(text + start, end - start, JSON_REFUSE_NUL, ret, &fault) < 0 ? fault.problem : NULL;
}

static struct json usable_id(struct json id)
{
    bool usable = (json_type(id) == JSON_STRING || json_type(id) == JSON_NUMBER) && id.length <= MCP_NAME_LIMIT;

    return usable ? id : (struct json){ 0 };
}

struct json message_id(struct json value)
{
    return usable_id(json_member(value, "id"));
}

bool message_is_response(struct json value)
{
    return json_type(value) == JSON_OBJECT && !json_member(value, "method").text;
}

/* A server that trims a name, or drops what it cannot decode, would run a tool other than the one decided on. */
static bool is_plain_name(struct json name)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf escaped = { 0 };

    if (name.length > MCP_NAME_LIMIT || !json_string_decode(name, &text) || text.length == 0)
        return false;
    text_add_escaped(&escaped, text.data, text.length);
    return escaped.length == text.length && !strstr(text.data, "\ufffd") && text.data[0] != ' ' &&
           !str_ends(text.data, " ");
}

static const char *read_call(struct json params, struct message *message)
{
    message->name = json_member(params, "name");
    message->arguments = json_member(params, "arguments");
    if (has_lookalike_key(params, call_keys, ARRAY_LEN(call_keys)))
        return "a key of params differs from name or arguments only in its spelling";
    return is_plain_name(message->name) ? NULL : "params.name is not a tool's name";
}

static const char *read_fields(struct json value, struct message *message)
{
    struct json method = json_member(value, "method");

    if (json_type(value) != JSON_OBJECT)
        return "it is not an object";
    if (has_lookalike_key(value, envelope_keys, ARRAY_LEN(envelope_keys)))
        return "a key differs from id, method or params only in its spelling";
    message->kind = method.text ? MESSAGE_OTHER : MESSAGE_RESPONSE;
    if (method.text && json_type(method) != JSON_STRING)
        return "the method is not a string";
    if (passes_for(method, gated_methods, ARRAY_LEN(gated_methods)))
        return "the method differs from tools/call only in its spelling";

    for (size_t i = 0; i < ARRAY_LEN(methods); i++)
        if (json_string_is(method, methods[i].method))
            message->kind = methods[i].kind;
    if (message->kind == MESSAGE_CANCEL)
        message->id = usable_id(json_member(message->params, "requestId"));
    return message->kind == MESSAGE_CALL ? read_call(message->params, message) : NULL;
}

struct message message_read(struct json value)
{
    struct message message = { .id = message_id(value), .params = json_member(value, "params") };

    message.problem = read_fields(value, &message);
    if (message.problem)
        message.kind = MESSAGE_REFUSED;
    if (message.kind == MESSAGE_RESPONSE && !json_member(value, "error").text)
        message.result = json_member(value, "result");
    return message;
}

void message_add_key(struct buf *out, struct json id)
{
    AUTO_BUF struct buf text = { 0 };

    if (json_string_decode(id, &text))
        text_add_json(out, text.data, text.length);
    else if (id.text)
        buf_add(out, id.text, id.length);
}

bool message_offers_forms(const struct message *request)
{
    struct json capabilities =
        request->kind == MESSAGE_INITIALIZE
            ? json_member(request->params, "capabilities")
            : json_member(json_member(request->params, "_meta"), "io.modelcontextprotocol/clientCapabilities");
    struct json modes = json_member(capabilities, "elicitation");

    /* One that names no mode means forms. */
    return json_type(modes) == JSON_OBJECT && (json_member(modes, "form").text || !json_member(modes, "url").text);
}

static void add_opening(struct buf *out, struct json id)
{
    buf_add_str(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    if (id.text)
        buf_add(out, id.text, id.length);
    else
        buf_add_str(out, "null");
}

void message_add_error(struct buf *out, struct json id, enum rpc_error code, const char *text)
{
    AUTO_FREE char *signed_text = xformat("pegg-run: %s", text);

    add_opening(out, id);
    buf_format(out, ",\"error\":{\"code\":%d,\"message\":", code);
    text_add_json(out, signed_text, strlen(signed_text));
    buf_add_str(out, "}}");
}

void message_add_denial(struct buf *out, struct json id, const char *line, bool with_result_type)
{
    add_opening(out, id);
    buf_format(out, ",\"result\":{%s\"content\":[{\"type\":\"text\",\"text\":",
               with_result_type ? "\"resultType\":\"complete\"," : "");
    text_add_json(out, line, strlen(line));
    buf_add_str(out, "}],\"isError\":true}}");
}
