/* From the client to the server: no tool call goes by undecided. */
#include "mcp/message.h"
#include "mcp/router.h"
#include "proc/thread.h"

#define HELD_BYTES_LIMIT (4 * MCP_MESSAGE_LIMIT)

/* A call at the gate. */
struct held {
    struct router *router;
    struct buf text;
    uint64_t ticket;
    bool batched, handshake;
};

/* Sends `items`, which are messages with commas between them, as one line. */
static void send_items(struct router *router, enum side to, const struct buf *items, bool batched)
{
    AUTO_BUF struct buf line = { 0 };

    if (items->length == 0)
        return;
    buf_add_str(&line, batched ? "[" : "");
    buf_add(&line, items->data, items->length);
    buf_add_str(&line, batched ? "]\n" : "\n");
    router->ports.send(router->ports.context, to, line.data, line.length);
}

static struct buf *next_item(struct buf *items)
{
    if (items->length)
        buf_add_char(items, ',');
    return items;
}

static enum decision decide(struct router *router, const struct message *call, enum patience patience, uint64_t ticket,
                            struct buf *denial)
{
    AUTO_FREE char *name = json_string_dup(call->name);
    AUTO_FREE char *arguments =
        call->arguments.text ? xstrndup(call->arguments.text, call->arguments.length) : xstrdup("{}");

    enum decision decision = router->ports.decide(router->ports.context, name, arguments, patience, ticket, denial);

    if (decision == DECISION_ALLOW)
        pending_mark_sent(&router->pending, call->id, call_denials_count(&router->denials));
    return decision;
}

static bool reserve_place(struct router *router, size_t size)
{
    LOCK_SCOPE(&router->lock);
    bool room = router->held_count < MCP_HELD_LIMIT && router->held_bytes + size <= HELD_BYTES_LIMIT;
    router->held_count += room;
    router->held_bytes += room ? size : 0;
    return room;
}

static void release(struct held *held)
{
    struct router *router = held->router;
    size_t size = held->text.length;

    buf_free(&held->text);
    free(held);
    LOCK_SCOPE(&router->lock);
    router->held_count--;
    router->held_bytes -= size;
    pthread_cond_broadcast(&router->released);
}

static void *wait_at_gate(void *context)
{
    struct held *held = context;
    struct router *router = held->router;
    struct message call = message_read((struct json){ held->text.data, held->text.length });
    AUTO_BUF struct buf denial = { 0 };
    AUTO_BUF struct buf reply = { 0 };
    bool allowed = decide(router, &call, ASK_AND_WAIT, held->ticket, &denial) == DECISION_ALLOW;
    bool cancelled = call.id.text && pending_find(&router->pending, call.id).ticket != held->ticket;

    if (allowed && !cancelled) {
        send_items(router, SIDE_SERVER, &held->text, held->batched);
    } else if (!cancelled && call.id.text) {
        message_add_denial(&reply, call.id, buf_str(&denial), !held->handshake);
        router_forget(router, call.id);
        router_respond(router, &reply, held->batched);
    }
    release(held);
    return NULL;
}

static bool hold(struct router *router, struct json value, uint64_t ticket, bool batched)
{
    if (!reserve_place(router, value.length))
        return false;
    struct held *held = xcalloc(1, sizeof(*held));

    *held = (struct held){ .router = router, .ticket = ticket, .batched = batched, .handshake = router->handshake };
    buf_add(&held->text, value.text, value.length);
    if (thread_start(wait_at_gate, held) == 0)
        return true;
    release(held);
    return false;
}

/* One line's worth of work. */
struct pass {
    struct router *router;
    bool batched;
    struct buf replies;
};

static bool admit_call(struct pass *pass, struct json value, const struct message *call, uint64_t ticket)
{
    struct router *router = pass->router;
    AUTO_BUF struct buf denial = { 0 };
    enum decision decision = decide(router, call, ASK_LATER, 0, &denial);

    if (decision == DECISION_ALLOW)
        return true;
    if ((decision == DECISION_ASK && hold(router, value, ticket, pass->batched)) || !call->id.text)
        return false;
    pending_remove(&router->pending, call->id);
    if (decision == DECISION_ASK)
        message_add_error(next_item(&pass->replies), call->id, RPC_INTERNAL_ERROR, "too many calls wait for approval");
    else
        message_add_denial(next_item(&pass->replies), call->id, buf_str(&denial), !router->handshake);
    return false;
}

static bool admit_cancel(struct router *router, struct json id)
{
    AUTO_BUF struct buf first = { 0 };
    AUTO_BUF struct buf cancel = { 0 };
    bool was_repeated = questions_cancel_repeated(&router->questions, id, &first);

    router_forget(router, was_repeated ? (struct json){ first.data, first.length } : id);
    if (was_repeated)
        buf_format(&cancel,
                   "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":%s}}",
                   first.data);
    send_items(router, SIDE_SERVER, &cancel, false);
    return !was_repeated;
}

static enum asking way_to_ask(const struct pass *pass, const struct message *request)
{
    if (request->kind != MESSAGE_CALL)
        return ASKING_NOT;
    if (message_offers_forms(request) && !pass->batched)
        return ASKING_BY_RESULT;
    return pass->router->offers_forms ? ASKING_BY_REQUEST : ASKING_NOT;
}

/* Whether `value` goes to the server now. If not, it has been answered or is held. */
static bool admit(struct pass *pass, struct json value)
{
    struct router *router = pass->router;
    struct message message = message_read(value);
    enum taken taken = message.problem ? TAKEN_NOT : questions_take(&router->questions, &message);
    uint64_t ticket = 0;

    if (taken == TAKEN_STALE && message.id.text)
        message_add_error(next_item(&pass->replies), message.id, RPC_INVALID_REQUEST,
                          "the request repeats a call that has ended, or has the id of one that is still open");
    if (taken != TAKEN_NOT)
        return false;
    switch (message.kind) {
    case MESSAGE_REFUSED: {
        AUTO_FREE char *text = xformat("refused a message from the client: %s", message.problem);

        message_add_error(next_item(&pass->replies), message.id, RPC_INVALID_REQUEST, text);
        return false;
    }
    case MESSAGE_CANCEL:
        return admit_cancel(router, message.id);
    case MESSAGE_RESPONSE:
        return true;
    default:
        break;
    }
    router->handshake |= message.kind == MESSAGE_INITIALIZE;
    if (message.kind == MESSAGE_INITIALIZE)
        router->offers_forms = message_offers_forms(&message);
    if (message.id.text)
        ticket = pending_add(&router->pending, &message, way_to_ask(pass, &message));
    if (message.id.text && !ticket) {
        message_add_error(next_item(&pass->replies), message.id, RPC_INTERNAL_ERROR, "too many requests are open");
        return false;
    }
    return message.kind != MESSAGE_CALL || admit_call(pass, value, &message, ticket);
}

/* Whether the whole batch goes on as it is. If not, what may go of it has been sent. */
static bool admit_batch(struct pass *pass, struct json batch)
{
    AUTO_BUF struct buf admitted = { 0 };
    bool whole = true;

    for (struct json_cursor cursor = { 0 }; json_next(batch, &cursor);) {
        if (admit(pass, cursor.value))
            buf_add(next_item(&admitted), cursor.value.text, cursor.value.length);
        else
            whole = false;
    }
    if (!whole)
        send_items(pass->router, SIDE_SERVER, &admitted, true);
    return whole;
}

static bool is_long_batch(struct json value)
{
    size_t count = 0;

    for (struct json_cursor cursor = { 0 }; json_type(value) == JSON_ARRAY && json_next(value, &cursor);)
        if (++count > MCP_BATCH_LIMIT)
            return true;
    return false;
}

void router_from_client(void *context, const struct frame *frame)
{
    struct router *router = context;
    struct json value;

    if (!frame->text) {
        router_refuse(router, SIDE_CLIENT, frame->outline, MCP_OVER_LIMIT);
        return;
    }
    const char *problem = message_parse(frame->text, frame->length, &value);
    if (problem || is_long_batch(value)) {
        struct outline outline = { 0 };

        outline_feed(&outline, frame->text, frame->length);
        router_refuse(router, SIDE_CLIENT, outline_value(&outline), problem ? problem : "the batch is too long");
        return;
    }

    struct pass pass = { .router = router, .batched = json_type(value) == JSON_ARRAY };
    if (!value.text || (pass.batched ? admit_batch(&pass, value) : admit(&pass, value)))
        router->ports.send(router->ports.context, SIDE_SERVER, frame->text, frame->length);
    send_items(router, SIDE_CLIENT, &pass.replies, pass.batched);
    buf_free(&pass.replies);
}
