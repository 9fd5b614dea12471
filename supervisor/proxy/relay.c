#include "proxy/relay.h"

#include <stdio.h>

#include "proxy/channel.h"
#include "proxy/host.h"
#include "proxy/reply.h"
#include "proxy/tls.h"

#define HTTP2_PREFACE "PRI * HTTP/2"

enum {
    PINNING_MS = 2000, /* A client that checks a pin leaves at once; one that connected ahead of need stays. */
};

struct relay {
    struct link *link;
    const struct request_context *context;
    enum dial_way way;
    struct loans loans;
    struct http_reader request;
    struct request_head head;
    struct reply reply;
    struct buf out;           /* For the server. */
    struct proxy_host server; /* Where the link's server stream leads, if it is open. */
    bool is_forwarded;        /* The request's head has been allowed and written. */
    bool is_reused;           /* The server has answered on this connection before. */
    bool is_covered;          /* No request that is without a flaw needs a question. */
    bool is_over;
    int64_t started_ms;       /* Until the first request, when the connection was ready. */
    int64_t head_deadline_ms; /* While a head is coming. */
};

static void answer(struct relay *relay, enum http_status status, const char *line)
{
    if (!(relay->is_forwarded && relay->reply.has_begun))
        link_answer(relay->link, status, line, relay->request.parser.method == HTTP_HEAD);
    else if (relay->reply.reader.framing == FRAMING_CLOSE)
        stream_reset(&relay->link->client);
    relay->is_over = true;
}

static void tell(const struct relay *relay, const char *text)
{
    channel_tell(relay->link->channel, PROXY_TELL, &relay->head.host, text);
}

static void fail(struct relay *relay, enum http_status status, const char *why)
{
    AUTO_FREE char *line = xformat("%s: %s", proxy_host_text(&relay->head.host).text, why);

    tell(relay, why);
    answer(relay, status, line);
}

/* Has the request decided. If it is refused, so is the client told. */
static bool may_forward(struct relay *relay, const char *flaw, uint64_t used)
{
    struct proxy_question question = { .kind = PROXY_ASK_REQUEST, .host = relay->head.host, .credentials = used };
    struct proxy_answer verdict;

    if (relay->is_covered && !flaw)
        return true;
    snprintf(question.method, sizeof(question.method), "%s", relay->head.method);
    snprintf(question.text, sizeof(question.text), "%s", flaw ? flaw : "");
    if (channel_ask(relay->link->channel, &question, relay->head.target, &verdict) && !flaw) {
        /* Only TLS holds a connection to one host. */
        relay->is_covered = verdict.covers_host && relay->context->has_tls;
        return true;
    }
    answer(relay,
           relay->request.is_oversized ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE
           : verdict.is_ambiguous      ? HTTP_STATUS_BAD_REQUEST
                                       : HTTP_STATUS_FORBIDDEN,
           verdict.denial);
    return false;
}

static bool reach_server(struct relay *relay)
{
    struct link *link = relay->link;
    const struct proxy_host *host = relay->context->is_for_upstream ? &link->handover.destination : &relay->head.host;
    struct error error;

    if (link->server.fd >= 0 && proxy_host_equal(host, &relay->server))
        return true;
    stream_free(&link->server);
    relay->server = *host;
    relay->is_reused = false;
    int result = dial(host, relay->way, link->channel, link->settings->head_ms, &error);

    if (result >= 0)
        stream_open(&link->server, result);
    if (result >= 0 && relay->context->has_tls)
        result = tls_connect(&link->server, host, monotonic_ms() + link->settings->head_ms, &error);
    if (result == -EACCES)
        answer(relay, HTTP_STATUS_FORBIDDEN, error.text);
    else if (result < 0)
        fail(relay, HTTP_STATUS_BAD_GATEWAY, error.text);
    return result >= 0;
}

static void tell_if_misplaced(const struct relay *relay, const char *text, const char *place, const char *name)
{
    uint64_t found = loans_find(&relay->loans, text);

    if (!found || (name[0] && loans_go_in_header(name)))
        return;
    AUTO_FREE char *line = xformat("%s%.64s has the placeholder of %s, whose value is put only in headers that carry "
                                   "credentials",
                                   place, name, relay->loans.all[__builtin_ctzll(found)].name);
    tell(relay, line);
}

static void take_request_head(struct relay *relay)
{
    struct request_head *head = &relay->head;

    relay->head_deadline_ms = 0;
    request_check(&relay->request, relay->context, head);
    uint64_t used =
        head->flaw ? 0 : request_write_head(&relay->request, relay->context, head, &relay->loans, &relay->out);

    if (!may_forward(relay, head->flaw, used) || !reach_server(relay))
        return;
    tell_if_misplaced(relay, head->target, "a request's URL", "");
    FOR_EACH_HEADER(header, &relay->request.headers)
        tell_if_misplaced(relay, header.value, "the header ", header.name);
    reply_start(&relay->reply, &relay->loans.incoming, relay->request.parser.method == HTTP_HEAD);
    relay->is_forwarded = true;
}

static void take_request_body(void *context, const char *bytes, size_t length)
{
    struct relay *relay = context;

    if (relay->request.framing == FRAMING_LENGTH && !relay->out.length)
        stream_write(&relay->link->server, bytes, length);
    else
        framing_write_data(&relay->out, relay->request.framing, bytes, length);
}

static void take_client_bytes(struct relay *relay)
{
    struct queue *in = &relay->link->client.in;
    struct http_reader *request = &relay->request;

    if (relay->started_ms && str_starts(queue_front(in), HTTP2_PREFACE)) {
        fail(relay, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED,
             "the client insists on HTTP/2, and pegg-run reads only HTTP/1.1");
        return;
    }
    relay->started_ms = 0;
    if (!relay->is_forwarded && !relay->head_deadline_ms)
        relay->head_deadline_ms = monotonic_ms() + relay->link->settings->head_ms;
    while (queue_length(in) && request->stage != READER_DONE && !relay->is_over) {
        queue_drop(in, http_reader_feed(request, queue_front(in), queue_length(in)));
        if (relay->is_forwarded && request->flaw)
            may_forward(relay, request->flaw, 0);
        else if (!relay->is_forwarded && (request->flaw || request->stage >= READER_IN_BODY))
            take_request_head(relay);
    }
    /* Nothing leaves before this, so a request that proves bad in the same read is not sent at all. */
    if (relay->is_over)
        return;
    if (request->stage == READER_DONE)
        request_write_end(request, &relay->out);
    stream_write(&relay->link->server, relay->out.data, relay->out.length);
    buf_set_length(&relay->out, 0);
}

static bool has_switched(const struct relay *relay)
{
    return relay->reply.reader.parser.status_code == HTTP_STATUS_SWITCHING_PROTOCOLS;
}

static void take_server_bytes(struct relay *relay)
{
    struct stream *server = &relay->link->server, *client = &relay->link->client;
    struct reply *reply = &relay->reply;

    queue_drop(&server->in, reply_feed(reply, queue_front(&server->in), queue_length(&server->in)));
    if (server->has_ended)
        reply_end(reply);
    if (reply_is_done(reply) && has_switched(relay) && !relay->head.wants_websocket) {
        buf_set_length(&reply->out, 0);
        reply->has_begun = false;
        reply->flaw = "it switches to a protocol that was not asked for";
    }
    if (reply->was_scrubbed)
        link_tell_scrubbed(relay->link, &relay->head.host);
    stream_write(client, reply->out.data, reply->out.length);
    buf_set_length(&reply->out, 0);
    if (!reply->flaw)
        return;
    /* The client sees for itself that the server has gone, and tries again if a kept connection was closed. */
    if (server->has_ended && !reply->body.flaw && !reply->reader.flaw &&
        (reply->has_begun || client->has_ended || (relay->is_reused && reply->reader.stage == READER_IDLE))) {
        stream_close(client, server->was_cut);
        relay->is_over = true;
        return;
    }
    AUTO_FREE char *why = xformat("a reply was not passed on: %s", reply->flaw);
    fail(relay, HTTP_STATUS_BAD_GATEWAY, why);
}

static bool awaits_reply(const struct relay *relay)
{
    return relay->is_forwarded && !reply_is_done(&relay->reply);
}

/* Goes on to what follows a whole reply. Returns whether that is another request. */
static bool end_exchange(struct relay *relay)
{
    struct link *link = relay->link;
    const struct http_reader *reply = &relay->reply.reader;

    if (has_switched(relay)) {
        link_tunnel(link, &relay->head.host, relay->loans.lent ? &relay->loans.incoming : NULL);
        relay->is_over = true;
    } else if (reply->framing == FRAMING_CLOSE && link->server.was_reset) {
        stream_reset(&link->client);
        relay->is_over = true;
    } else if (!reply->keeps_alive || (!relay->request.keeps_alive && relay->request.stage == READER_DONE)) {
        stream_close(&link->client, reply->framing == FRAMING_CLOSE && link->server.was_cut);
        relay->is_over = true;
    }
    if (relay->is_over || relay->request.stage != READER_DONE)
        return false;
    /* Its reply has not told the client that the server will close, so the next request gets a new connection. */
    if (relay->head.is_last)
        stream_free(&link->server);
    http_reader_start(&relay->request, HTTP_REQUEST);
    relay->is_forwarded = false;
    relay->is_reused = true;
    return true;
}

static void take_client_end(struct relay *relay)
{
    if (relay->request.stage == READER_DONE && !relay->link->client.is_broken) {
        link_pass_client_end(relay->link);
        return;
    }
    if (relay->context->has_tls && relay->started_ms && monotonic_ms() < relay->started_ms + PINNING_MS)
        channel_tell(relay->link->channel, PROXY_TELL_UNUSED, &relay->head.host,
                     "the client left after the TLS handshake with no request: it may pin certificates, or insist on "
                     "HTTP/2");
    relay->is_over = true;
}

/* Returns whether there may be more to do at once. */
static bool step(struct relay *relay)
{
    struct stream *server = &relay->link->server, *client = &relay->link->client;
    bool server_spoke = queue_length(&server->in) || server->has_ended;

    if (server_spoke && !awaits_reply(relay)) {
        /* It has closed a kept connection, or is about to. */
        stream_close(client, false);
        relay->is_over = true;
    } else if (server_spoke) {
        take_server_bytes(relay);
    }
    if (!relay->is_over && queue_length(&client->in) && relay->request.stage != READER_DONE)
        take_client_bytes(relay);
    if (!relay->is_over && relay->is_forwarded && !awaits_reply(relay) && end_exchange(relay))
        return true;
    if (!relay->is_over && (client->is_broken || (client->has_ended && !queue_length(&client->in))))
        take_client_end(relay);
    return relay->is_over || link_move(relay->link) || (server_spoke && !awaits_reply(relay));
}

static void time_out(struct relay *relay)
{
    const struct link *link = relay->link;
    bool is_servers_turn = queue_length(&link->server.out) || relay->request.stage == READER_DONE;
    int64_t limit = relay->head_deadline_ms ? link->settings->head_ms : link->settings->stall_ms;
    bool blames_server = is_servers_turn && !queue_length(&link->client.out);
    AUTO_FREE char *why = xformat("the %s stalled for %g seconds (PEGG_PROXY_TIMEOUT sets the limit)",
                                  blames_server ? "server" : "client", (double)limit / 1000);

    if (relay->request.stage == READER_IDLE && !queue_length(&link->client.out))
        stream_close(&relay->link->client, false);
    else
        fail(relay, blames_server ? HTTP_STATUS_GATEWAY_TIMEOUT : HTTP_STATUS_REQUEST_TIMEOUT, why);
    relay->is_over = true;
}

void relay_serve(struct link *link, const struct request_context *context, enum dial_way way, uint64_t lent)
{
    struct relay relay = { link, context, way, .head.host = context->host, .started_ms = monotonic_ms() };

    loans_start(&relay.loans, link->settings->loans, lent);
    relay.request = (struct http_reader){ .take_body = take_request_body, .context = &relay };
    http_reader_start(&relay.request, HTTP_REQUEST);
    while (!relay.is_over)
        if (!step(&relay) && !link_wait(link, relay.head_deadline_ms ?: monotonic_ms() + link->settings->stall_ms))
            time_out(&relay);
    loans_free(&relay.loans);
    http_reader_free(&relay.request);
    reply_free(&relay.reply);
    buf_free(&relay.out);
}
