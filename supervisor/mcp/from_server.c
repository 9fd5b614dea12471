/* From the server to the client: every byte passes, bar the tools that would always be denied. */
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

    return name && router->ports.decide(router->ports.context, name, "{}", ASK_NEVER, &denial) == DECISION_DENY;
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

static void note_response(struct router *router, struct json value, struct edit *edit)
{
    if (!message_is_response(value))
        return;
    struct request_note note = pending_remove(&router->pending, message_id(value));
    struct json result = json_member(value, "result");

    if (note.lists_tools && json_type(json_member(result, "tools")) == JSON_ARRAY)
        cut_denied_tools(router, json_member(result, "tools"), edit);
    if (note.tool[0]) {
        bool failed = !result.text || json_type(json_member(result, "isError")) == JSON_TRUE;

        router->ports.finished(router->ports.context, note.tool, failed, monotonic_ms() - note.began_ms);
    }
}

void router_from_server(void *context, const struct frame *frame)
{
    struct router *router = context;
    struct edit edit = { .copied_to = frame->text };
    struct outline outline;
    struct json value;

    if (!frame->text) {
        router_refuse(router, SIDE_SERVER, frame->outline, MCP_OVER_LIMIT);
        return;
    }
    size_t start = text_bom_length(frame->text, frame->length);
    if (json_validate(frame->text + start, frame->length - start, JSON_ALLOW_DUPLICATES, &value, NULL) < 0) {
        /* The client may still make sense of it: invalid UTF-8 in a result, say. */
        outline = (struct outline){ 0 };
        outline_feed(&outline, frame->text, frame->length);
        value = outline_value(&outline);
    }
    note_response(router, value, &edit);
    for (struct json_cursor cursor = { 0 }; json_type(value) == JSON_ARRAY && json_next(value, &cursor);)
        note_response(router, cursor.value, &edit);

    if (edit.text.length == 0) {
        router->ports.send(router->ports.context, SIDE_CLIENT, frame->text, frame->length);
        return;
    }
    cut(&edit, frame->text + frame->length, NULL);
    router->ports.send(router->ports.context, SIDE_CLIENT, edit.text.data, edit.text.length);
    buf_free(&edit.text);
}
