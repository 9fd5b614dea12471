#include "mcp/router.h"

#include "common/notice.h"
#include "mcp/message.h"

void router_init(struct router *router, struct router_ports ports)
{
    *router = (struct router){ .ports = ports };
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

void router_fail_pending(struct router *router, const char *why)
{
    AUTO_BUF struct buf errors = { 0 };

    pending_fail_all(&router->pending, why, &errors);
    if (errors.length)
        router->ports.send(router->ports.context, SIDE_CLIENT, errors.data, errors.length);
}

void router_refuse(struct router *router, enum side from, struct json outline, const char *problem)
{
    enum side other = from == SIDE_CLIENT ? SIDE_SERVER : SIDE_CLIENT;
    struct json id = message_id(outline);
    bool response = id.text && message_is_response(outline);
    AUTO_FREE char *text =
        xformat("refused a message from the %s: %s", from == SIDE_CLIENT ? "client" : "server", problem);
    AUTO_BUF struct buf line = { 0 };

    /* The one who waits is the sender of a request, and the receiver of a response. */
    message_add_error(&line, id,
                      response       ? RPC_INTERNAL_ERROR
                      : outline.text ? RPC_INVALID_REQUEST
                                     : RPC_PARSE_ERROR,
                      text);
    buf_add_char(&line, '\n');
    if (response && from == SIDE_SERVER)
        pending_remove(&router->pending, id);
    if (id.text || from == SIDE_CLIENT)
        router->ports.send(router->ports.context, response ? other : from, line.data, line.length);
    else
        notice("%s", text);
}
