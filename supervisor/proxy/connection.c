#include "proxy/connection.h"

#include "ops/address.h"
#include "proxy/channel.h"
#include "proxy/host.h"
#include "proxy/relay.h"
#include "proxy/tls.h"

enum {
    HTTPS_PORT = 443,
};

static bool reach(struct link *link, const struct proxy_host *host, enum dial_way way)
{
    struct error error;
    int fd = dial(host, way, link->channel, link->settings->head_ms, &error);

    if (fd >= 0)
        stream_open(&link->server, fd);
    else if (fd != -EACCES)
        channel_tell(link->channel, PROXY_TELL, host, error.text);
    return fd >= 0;
}

/* Sends on all that the client has sent, and will send, to the address that it asked for. */
static void pass_on(struct link *link)
{
    if (reach(link, &link->handover.destination, DIAL_AS_DECIDED))
        link_tunnel(link, NULL, NULL);
}

/* `given` is where the client meant to go. With `may_pass`, what is not for a credential's host is left as it is. */
static void serve_client(struct link *link, const struct proxy_host *given, enum route route, bool may_pass)
{
    struct queue *in = &link->client.in;
    struct request_context context = { .host = *given };
    int64_t deadline_ms = monotonic_ms() + link->settings->head_ms;
    enum hello hello;
    char name[256];

    while ((hello = tls_read_hello(queue_front(in), queue_length(in), name)) == HELLO_UNFINISHED)
        if (stream_await_more(&link->client, deadline_ms) < 0)
            return;
    struct proxy_question question = { .kind = PROXY_ASK_LOANS, .host = *given };
    struct proxy_answer loans = { 0 };
    bool is_named = hello == HELLO_READ && (!name[0] || proxy_host_parse(name, given->port, &question.host));

    question.host.port = given->port;
    if (is_named && !channel_ask(link->channel, &question, NULL, &loans))
        return;
    context.has_rules = route == ROUTE_INSPECTED || loans.route == ROUTE_INSPECTED;
    if (may_pass && !loans.credentials && !context.has_rules) {
        pass_on(link);
    } else if (hello == HELLO_NOT_TLS) {
        relay_serve(link, &context, link->handover.is_to_upstream ? DIAL_BY_VARIABLES : DIAL_DIRECT, 0);
    } else if (is_named) {
        /* To an upstream proxy, loopback is another machine. */
        bool is_local = !link->handover.is_to_upstream && ip_is_loopback(&given->address);
        struct error error;

        context.host = question.host;
        context.has_tls = true;
        if (tls_accept(&link->client, &context.host, deadline_ms, &error) < 0)
            channel_tell(link->channel, PROXY_TELL, &context.host, error.text);
        else
            relay_serve(link, &context, is_local ? DIAL_DIRECT : DIAL_BY_VARIABLES, loans.credentials);
    }
}

/* Reads a CONNECT request, and leaves it in the client's input. Returns its length; 0 if it is not a good one. */
static size_t read_connect(struct link *link, struct proxy_host *ret)
{
    AUTO(http_reader_free) struct http_reader reader = { 0 };
    struct queue *in = &link->client.in;
    int64_t deadline_ms = monotonic_ms() + link->settings->head_ms;
    size_t taken = 0;

    http_reader_start(&reader, HTTP_REQUEST);
    do
        taken += http_reader_feed(&reader, queue_front(in) + taken, queue_length(in) - taken);
    while (!reader.flaw && reader.stage < READER_IN_BODY && stream_await_more(&link->client, deadline_ms) == 0);
    bool is_good = !reader.flaw && reader.stage == READER_DONE && reader.parser.method == HTTP_CONNECT;

    return is_good && proxy_host_parse(buf_str(&reader.start), HTTPS_PORT, ret) ? taken : 0;
}

/* We ask for the tunnel ourselves: an upstream proxy that refused the client's request would take another, unseen. */
static void serve_tunnel(struct link *link, const struct proxy_host *host, enum route route)
{
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";

    if (route == ROUTE_DIRECT && !reach(link, host, DIAL_BY_VARIABLES)) {
        link_answer(link, HTTP_STATUS_BAD_GATEWAY, "the tunnel could not be opened", false);
        return;
    }
    stream_write(&link->client, established, strlen(established));
    if (route == ROUTE_DIRECT)
        link_tunnel(link, NULL, NULL);
    else if (queue_length(&link->client.in) ||
             stream_await_more(&link->client, monotonic_ms() + link->settings->stall_ms) == 0)
        serve_client(link, host, route, false);
}

/* The client takes us for the upstream proxy that its variables name. */
static void serve_as_upstream(struct link *link)
{
    struct proxy_question question = { .kind = PROXY_ASK_TUNNEL };
    struct proxy_answer answer;
    bool has_rules = link->handover.route == ROUTE_INSPECTED;
    size_t length = read_connect(link, &question.host);

    if (!length && has_rules) {
        relay_serve(link,
                    &(struct request_context){ link->handover.destination, .is_for_upstream = true, .has_rules = true },
                    DIAL_AS_DECIDED, 0);
    } else if (length && !channel_ask(link->channel, &question, NULL, &answer)) {
        link_answer(link, HTTP_STATUS_FORBIDDEN, answer.denial, false);
    } else if (!length || (!has_rules && answer.route == ROUTE_DIRECT)) {
        pass_on(link);
    } else {
        queue_drop(&link->client.in, length);
        serve_tunnel(link, &question.host, answer.route);
    }
}

void *connection_serve(void *context)
{
    struct link *link = context;
    const struct proxy_handover *handover = &link->handover;
    bool has_spoken = stream_await_more(&link->client, monotonic_ms() + link->settings->stall_ms) == 0;

    if (has_spoken && handover->is_to_upstream)
        serve_as_upstream(link);
    else if (has_spoken)
        serve_client(link, &handover->destination, handover->route, true);
    link_finish(link);
    free(link);
    return NULL;
}
