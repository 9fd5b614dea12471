#include "proxy/link.h"

#include "common/text.h"
#include "proxy/channel.h"
#include "proxy/websocket.h"

enum {
    LINGER_MS = 2000,
};

static bool wants_input(const struct stream *from, const struct stream *to)
{
    return !queue_length(&from->in) && !queue_length(&to->out);
}

static void stop_sending(struct link *link)
{
    link->settings->sending -= link->is_sending;
    link->is_sending = false;
}

bool link_move(struct link *link)
{
    bool moved = stream_send(&link->server);

    moved |= stream_send(&link->client);
    if (link->server.is_closed)
        stop_sending(link);
    moved |= wants_input(&link->client, &link->server) && stream_receive(&link->client);
    moved |= wants_input(&link->server, &link->client) && stream_receive(&link->server);
    return moved;
}

bool link_wait(struct link *link, int64_t deadline_ms)
{
    const struct stream_wish wishes[] = {
        { &link->client, wants_input(&link->client, &link->server) },
        { &link->server, wants_input(&link->server, &link->client) },
    };

    return stream_wait(wishes, ARRAY_LEN(wishes), deadline_ms);
}

static void pass_end(const struct stream *from, struct stream *to)
{
    if (from->has_ended && !queue_length(&from->in))
        stream_close(to, from->was_cut);
}

void link_pass_client_end(struct link *link)
{
    pass_end(&link->client, &link->server);
}

static void pass_all(struct stream *from, struct stream *to)
{
    stream_write(to, queue_front(&from->in), queue_length(&from->in));
    queue_drop(&from->in, queue_length(&from->in));
    pass_end(from, to);
}

void link_tell_scrubbed(struct link *link, const struct proxy_host *host)
{
    if (!link->has_told_scrubbed)
        channel_tell(link->channel, PROXY_TELL, host,
                     "a reply repeated a credential, and shows its placeholder instead");
    link->has_told_scrubbed = true;
}

void link_tunnel(struct link *link, const struct proxy_host *host, const struct swaps *swaps)
{
    AUTO(websocket_free) struct websocket websocket = { .scrubber.swaps = swaps };
    AUTO_BUF struct buf frames = { 0 };
    struct stream *client = &link->client, *server = &link->server;

    for (;;) {
        if (swaps) {
            bool is_read = websocket_feed(&websocket, queue_front(&server->in), queue_length(&server->in), &frames);

            if (websocket.scrubber.has_hit)
                link_tell_scrubbed(link, host);
            stream_write(client, frames.data, frames.length);
            buf_set_length(&frames, 0);
            queue_drop(&server->in, queue_length(&server->in));
            if (!is_read)
                return;
        }
        pass_all(client, server);
        pass_all(server, client);
        if (server->was_reset && server->has_ended)
            stream_reset(client);
        bool moved = link_move(link);
        /* Such a connection may be silent for as long as it likes, unless one side has ended or does not read. */
        bool is_stalled =
            queue_length(&client->out) || queue_length(&server->out) || client->has_ended || server->has_ended;

        if (client->is_broken || (client->is_closed && (server->is_closed || server->is_broken)) ||
            (!moved && !link_wait(link, is_stalled ? monotonic_ms() + link->settings->stall_ms : 0)))
            return;
    }
}

void link_answer(struct link *link, enum http_status status, const char *line, bool answers_head)
{
    AUTO_BUF struct buf body = { 0 };
    AUTO_BUF struct buf head = { 0 };

    buf_add_str(&body, "pegg-run: ");
    text_add_escaped(&body, line, strlen(line));
    buf_add_char(&body, '\n');
    buf_format(&head, "HTTP/1.1 %d %s\r\n", status, http_status_str(status));
    buf_add_str(&head, "Content-Type: text/plain; charset=utf-8\r\nConnection: close\r\n");
    framing_write_head_end(&head, FRAMING_LENGTH, body.length);
    buf_add(&head, body.data, answers_head ? 0 : body.length);
    stream_write(&link->client, head.data, head.length);
    stream_close(&link->client, false);
}

void link_finish(struct link *link)
{
    struct stream *client = &link->client;

    stream_free(&link->server);
    stop_sending(link);
    stream_close(client, true);
    stream_send(client);
    /* A close with input unread would reset the connection, and the client could lose our last words. */
    for (int64_t end = 0; !client->is_broken && !(client->is_closed && client->has_ended);) {
        if (!end && client->is_closed)
            end = monotonic_ms() + LINGER_MS;
        if (!stream_wait(&(struct stream_wish){ client, client->is_closed }, 1,
                         end ? end : monotonic_ms() + link->settings->stall_ms))
            break;
        stream_send(client);
        while (client->is_closed && stream_receive(client) && (!end || monotonic_ms() < end))
            queue_drop(&client->in, queue_length(&client->in));
    }
    stream_free(client);
    fd_close(&link->channel);
}
