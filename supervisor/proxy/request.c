#include "proxy/request.h"

#include <stdio.h>
#include <strings.h>

#include "policy/http_pattern.h"
#include "proxy/host.h"

enum {
    HTTP_PORT = 80,
};

/* These are about one hop, and we write our own. Nothing may be smuggled past the rules in an upgrade or a trailer. */
static const char *const own_headers[] = {
    "Connection",       "Content-Length",    "Host",    "HTTP2-Settings", "Keep-Alive", "Proxy-Authorization",
    "Proxy-Connection", "Transfer-Encoding", "Upgrade",
};

/* Servers that heed these would do something else than what the rules saw. */
static const char *const override_headers[] = {
    "X-HTTP-Method", "X-HTTP-Method-Override", "X-Method-Override", "X-Original-URL", "X-Rewrite-URL",
};

/* Where replies are scrubbed, these would make them unreadable. */
static const char *const coding_headers[] = { "Accept-Encoding", "Available-Dictionary", "Sec-WebSocket-Extensions" };

static const char *check_host(const struct http_reader *reader, const struct request_context *context,
                              struct request_head *head)
{
    size_t count = 0;
    const char *text = header_find(&reader->headers, "Host", &count);
    struct proxy_host named;

    /* HTTP/1.0 need not have one. */
    if (!text && reader->parser.http_minor == 0 && !context->is_for_upstream)
        return NULL;
    if (count != 1 || !proxy_host_parse(text, context->is_for_upstream ? HTTP_PORT : context->host.port, &named))
        return "it does not have one Host header that names a host";
    if (context->has_tls ? !proxy_host_equal(&named, &context->host)
                         : !context->is_for_upstream && named.port != context->host.port) {
        snprintf(head->room, sizeof(head->room), "its Host header names %s", proxy_host_text(&named).text);
        return head->room;
    }
    head->host = named;
    return NULL;
}

static const char *check_target(const struct http_reader *reader, const struct request_context *context,
                                struct request_head *head)
{
    const char *scheme = context->has_tls ? "https://" : "http://";

    if (reader->parser.method == HTTP_CONNECT)
        return "it asks for a tunnel";
    if (strpbrk(head->target, "#\t"))
        return "its target has a fragment or a tab";
    if (context->has_rules && http_query_sets_method(head->target))
        return "its query names another method";
    if (head->target[0] == '/' || (reader->parser.method == HTTP_OPTIONS && str_eq(head->target, "*")))
        return NULL;
    if (strncasecmp(head->target, scheme, strlen(scheme)) != 0)
        return "its target is not a path";

    const char *authority = head->target + strlen(scheme), *path = authority + strcspn(authority, "/");
    AUTO_FREE char *text = xstrndup(authority, (size_t)(path - authority));
    struct proxy_host named;

    head->target = path[0] ? path : "/";
    if (!proxy_host_parse(text, context->is_for_upstream ? HTTP_PORT : head->host.port, &named) ||
        !proxy_host_equal(&named, &head->host))
        return "its URL and its Host header do not agree";
    return NULL;
}

static const char *check_headers(const struct http_reader *reader, const struct request_context *context,
                                 struct request_head *head)
{
    FOR_EACH_HEADER(header, &reader->headers) {
        AUTO_FREE char *name = xstrdup(header.name);

        /* To a CGI program, a dash and an underscore are the same. */
        for (char *at = name; (at = strchr(at, '_'));)
            *at = '-';
        if ((context->has_rules && HEADER_IS_IN(name, override_headers)) ||
            (!str_eq(name, header.name) && HEADER_IS_IN(name, own_headers))) {
            snprintf(head->room, sizeof(head->room), "it has the header %s", header.name);
            return head->room;
        }
    }
    return NULL;
}

void request_check(const struct http_reader *reader, const struct request_context *context, struct request_head *ret)
{
    const char *upgrade = header_find(&reader->headers, "Upgrade", NULL);

    ret->host = context->host;
    ret->method = reader->start.length ? http_method_str(reader->parser.method) : "";
    ret->target = buf_str(&reader->start);
    ret->wants_websocket = upgrade && strcasecmp(upgrade, "websocket") == 0 && reader->parser.method == HTTP_GET &&
                           reader->stage == READER_DONE;
    /* A server that leaves a body unread takes it for a request, which may swallow the next one's credentials. */
    ret->is_last = !reader->keeps_alive || reader->length || reader->framing == FRAMING_CHUNKED;
    ret->flaw = reader->flaw ?: check_host(reader, context, ret) ?: check_target(reader, context, ret)
                                                                     ?: check_headers(reader, context, ret);
}

static void write_codings(const struct http_reader *reader, struct buf *out)
{
    const char *accepted = header_find(&reader->headers, "Accept-Encoding", NULL);
    /* A part of a compressed body cannot be read. */
    bool takes_gzip = accepted && strcasestr(accepted, "gzip") && !strstr(accepted, "q=0") &&
                      !header_find(&reader->headers, "Range", NULL);

    if (accepted)
        header_write(out, "Accept-Encoding", takes_gzip ? "gzip" : "identity");
}

uint64_t request_write_head(const struct http_reader *reader, const struct request_context *context,
                            const struct request_head *head, struct loans *loans, struct buf *out)
{
    const char *host = header_find(&reader->headers, "Host", NULL);
    unsigned minor = reader->parser.http_minor;
    uint64_t used = 0;

    loans_make_room(loans);
    buf_format(out, "%s %s%s%s HTTP/1.%u\r\n", head->method, context->is_for_upstream ? "http://" : "",
               context->is_for_upstream ? host : "", head->target, minor);
    header_write(out, "Host", host ? host : proxy_host_text(&head->host).text);
    FOR_EACH_HEADER(header, &reader->headers) {
        if (context->is_for_upstream && strcasecmp(header.name, "Proxy-Authorization") == 0)
            header_write(out, header.name, header.value);
        else if (!HEADER_IS_IN(header.name, own_headers) && !(loans->lent && HEADER_IS_IN(header.name, coding_headers)))
            used |= loans_write_header(loans, header, out);
    }
    if (loans->lent)
        write_codings(reader, out);
    if (head->wants_websocket)
        buf_add_str(out, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
    else if (head->is_last == (minor == 1))
        header_write(out, "Connection", head->is_last ? "close" : "keep-alive");
    framing_write_head_end(out, reader->framing, reader->length);
    return used;
}

void request_write_end(const struct http_reader *reader, struct buf *out)
{
    if (reader->framing != FRAMING_CHUNKED)
        return;
    buf_add_str(out, "0\r\n");
    FOR_EACH_HEADER(header, &reader->trailers)
        if (!HEADER_IS_IN(header.name, own_headers) && !HEADER_IS_IN(header.name, override_headers))
            header_write(out, header.name, header.value);
    buf_add_str(out, "\r\n");
}
