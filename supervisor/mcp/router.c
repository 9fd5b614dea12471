#include "mcp/router.h"

#include "common/notice.h"
#include "mcp/message.h"

enum {
    LISTED_CALLS = 4,
};

static void send_to_client(void *context, const char *text, size_t length)
{
    struct router *router = context;

    router->ports.send(router->ports.context, SIDE_CLIENT, text, length);
}

void router_init(struct router *router, struct router_ports ports)
{
    *router = (struct router){ .ports = ports };
    router->questions = (struct questions){ .pending = &router->pending, .send = send_to_client, .context = router };
    questions_init(&router->questions);
    pthread_mutex_init(&router->denials.lock, NULL);
    pthread_mutex_init(&router->pending.lock, NULL);
    pthread_mutex_init(&router->lock, NULL);
    pthread_cond_init(&router->released, NULL);
}

void router_settle(struct router *router)
{
    LOCK_SCOPE(&router->lock);
    while (router->held_count)
        pthread_cond_wait(&router->released, &router->lock);
}

static bool list_call(void *context, struct json id, const struct request_note *note)
{
    struct strlist *names = context;

    (void)id;
    if (note->at_server && !strlist_has(names, note->tool))
        strlist_add(names, note->tool);
    return names->count == LISTED_CALLS;
}

void router_list_calls(struct router *router, struct strlist *into)
{
    pending_visit(&router->pending, list_call, into);
}

struct request_note router_forget(struct router *router, struct json id)
{
    struct request_note note = pending_remove(&router->pending, id);

    questions_review(&router->questions);
    return note;
}

void router_respond(struct router *router, const struct buf *response, bool batched)
{
    struct json value = { response->data, response->length };
    AUTO_FREE char *line = xformat(batched ? "[%s]\n" : "%s\n", response->data);

    if (!questions_take_response(&router->questions, value, message_id(value)))
        send_to_client(router, line, strlen(line));
}

void router_fail_pending(struct router *router, const char *why)
{
    AUTO(map_free) struct map requests = pending_take_all(&router->pending);

    questions_close(&router->questions);
    for (struct map_cursor cursor = { 0 }; map_next(&requests, &cursor);) {
        AUTO_BUF struct buf error = { 0 };

        message_add_error(&error, (struct json){ cursor.key, cursor.key_length }, RPC_INTERNAL_ERROR, why);
        router_respond(router, &error, false);
    }
}

void router_refuse(struct router *router, enum side from, struct json outline, const char *problem)
{
    enum side other = from == SIDE_CLIENT ? SIDE_SERVER : SIDE_CLIENT;
    struct json id = message_id(outline);
    bool response = id.text && message_is_response(outline);
    AUTO_FREE char *text =
        xformat("refused a message from the %s: %s", from == SIDE_CLIENT ? "client" : "server", problem);
    AUTO_BUF struct buf line = { 0 };

    if (from == SIDE_CLIENT &&
        questions_take(&router->questions, &(struct message){ .kind = MESSAGE_RESPONSE, .id = id }) == TAKEN)
        return;
    /* The one who waits is the sender of a request, and the receiver of a response. */
    message_add_error(&line, id,
                      response       ? RPC_INTERNAL_ERROR
                      : outline.text ? RPC_INVALID_REQUEST
                                     : RPC_PARSE_ERROR,
                      text);
    if (response && from == SIDE_SERVER) {
        router_forget(router, id);
        router_respond(router, &line, false);
        return;
    }
    buf_add_char(&line, '\n');
    if (id.text || from == SIDE_CLIENT)
        router->ports.send(router->ports.context, response ? other : from, line.data, line.length);
    else
        notice("%s", text);
}
