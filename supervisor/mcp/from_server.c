/* From the server to the client: every byte passes, bar the tools that would always be denied. A failed call gains its
 * denials. */
#include "common/text.h"
#include "mcp/message.h"
#include "mcp/router.h"

/* A line with pieces cut out. Until the first cut nothing is copied. */
struct edit {
    const char *copied_to;
    struct buf text;
};

static void cut(struct edit *edit, const char *from, const char *to)
{
    buf_add(&edit->text, edit->copied_to, (size_t)(from - edit->copied_to));
    edit->copied_to = to;
}

static bool is_always_denied(struct router *router, struct json tool)
{
    AUTO_FREE char *name = json_string_dup(json_member(tool, "name"));
    AUTO_BUF struct buf denial = { 0 };

    return name && router->ports.decide(router->ports.context, name, "{}", ASK_NEVER, 0, &denial) == DECISION_DENY;
}

static void cut_denied_tools(struct router *router, struct json tools, struct edit *edit)
{
    const char *previous_end = tools.text + 1;
    bool kept_any = false;

    /* A tool goes with the comma before it. The first one that stays loses its comma. */
    for (struct json_cursor cursor = { 0 }; json_next(tools, &cursor);) {
        const char *end = cursor.value.text + cursor.value.length;

        if (is_always_denied(router, cursor.value)) {
            cut(edit, previous_end, end);
        } else if (!kept_any) {
            if (edit->text.length && edit->copied_to == previous_end)
                cut(edit, previous_end, cursor.value.text);
            kept_any = true;
        }
        previous_end = end;
    }
}

/* A tool's error gets one more text, and the protocol's error a longer message. */
static void add_denials(struct router *router, const struct request_note *note, struct json response, struct edit *edit)
{
    struct json content = json_member(json_member(response, "result"), "content");
    struct json message = json_member(json_member(response, "error"), "message");
    AUTO_BUF struct buf lines = { 0 };
    AUTO_BUF struct buf string = { 0 };

    call_denials_list(&router->denials, note->denials_before, &lines);
    if (!lines.length)
        return;
    text_add_json(&string, lines.data, lines.length);
    if (json_type(content) == JSON_ARRAY) {
        cut(edit, content.text + content.length - 1, content.text + content.length - 1);
        buf_format(&edit->text, "%s{\"type\":\"text\",\"text\":%s}",
                   json_next(content, &(struct json_cursor){ 0 }) ? "," : "", string.data);
    } else if (json_type(message) == JSON_STRING) {
        cut(edit, message.text + message.length - 1, message.text + message.length);
        buf_format(&edit->text, "\\n%s", string.data + 1);
    }
}

/* With no `edit`, `value` is only an outline. */
static void note_response(struct router *router, struct json value, struct edit *edit)
{
    if (!message_is_response(value))
        return;
    struct request_note note = router_forget(router, message_id(value));
    struct json result = json_member(value, "result");
    bool failed = !result.text || json_type(json_member(result, "isError")) == JSON_TRUE;

    if (edit && note.lists_tools && json_type(json_member(result, "tools")) == JSON_ARRAY)
        cut_denied_tools(router, json_member(result, "tools"), edit);
    else if (edit && note.at_server && failed)
        add_denials(router, &note, value, edit);
    if (note.tool[0])
        router->ports.finished(router->ports.context, note.tool, failed, monotonic_ms() - note.began_ms);
}

/* The client may still make sense of a line that is not JSON: invalid UTF-8 in a result, say. */
static void pass_invalid(struct router *router, const struct frame *frame)
{
    struct outline outline = { 0 };
    AUTO_BUF struct buf error = { 0 };

    outline_feed(&outline, frame->text, frame->length);
    struct json value = outline_value(&outline);
    note_response(router, value, NULL);
    message_add_error(&error, message_id(value), RPC_INTERNAL_ERROR, "the server's response is not valid JSON");
    struct json in_its_place = { error.data, error.length };
    if (!message_is_response(value) ||
        !questions_take_response(&router->questions, in_its_place, message_id(in_its_place)))
        router->ports.send(router->ports.context, SIDE_CLIENT, frame->text, frame->length);
}

void router_from_server(void *context, const struct frame *frame)
{
    struct router *router = context;
    struct edit edit = { .copied_to = frame->text };
    struct frame edited = *frame;
    struct json value;

    if (!frame->text) {
        router_refuse(router, SIDE_SERVER, frame->outline, MCP_OVER_LIMIT);
        return;
    }
    size_t start = text_bom_length(frame->text, frame->length);
    if (json_validate(frame->text + start, frame->length - start, JSON_ALLOW_DUPLICATES, &value, NULL) < 0) {
        pass_invalid(router, frame);
        return;
    }
    note_response(router, value, &edit);
    for (struct json_cursor cursor = { 0 }; json_type(value) == JSON_ARRAY && json_next(value, &cursor);)
        note_response(router, cursor.value, &edit);

    if (edit.text.length) {
        cut(&edit, frame->text + frame->length, NULL);
        edited = (struct frame){ .text = edit.text.data, .length = edit.text.length };
        value = (struct json){ edited.text + (value.text - frame->text), value.length + edited.length - frame->length };
    }
    if (!message_is_response(value) || !questions_take_response(&router->questions, value, message_id(value)))
        router->ports.send(router->ports.context, SIDE_CLIENT, edited.text, edited.length);
    buf_free(&edit.text);
}
