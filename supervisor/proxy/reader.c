#include "proxy/reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "proxy/wire.h"

static int refuse(struct http_reader *reader, const char *flaw)
{
    if (!reader->flaw)
        reader->flaw = flaw;
    return -1;
}

/* The parser forgives what others do not, such as a bare LF. This looks at all of a request that is not its data. */
static int check_framing(struct http_reader *reader, const char *end)
{
    for (; reader->parser.type == HTTP_REQUEST && reader->unchecked < end; reader->unchecked++) {
        char byte = *reader->unchecked, last = reader->last_framing_byte;

        if ((last == '\r') != (byte == '\n') || (reader->follows_data && byte != '\r'))
            return refuse(reader, "a line or a chunk does not end in CRLF");
        if (last == '\n' && (byte == ' ' || byte == '\t'))
            return refuse(reader, "a header is folded over two lines");
        if (iscntrl((unsigned char)byte) && byte != '\r' && byte != '\n' && byte != '\t')
            return refuse(reader, "it has a control character");
        reader->last_framing_byte = byte;
        reader->follows_data = false;
    }
    return 0;
}

static int on_begin(http_parser *parser)
{
    ((struct http_reader *)parser->data)->stage = READER_IN_HEAD;
    return 0;
}

static int on_start(http_parser *parser, const char *at, size_t length)
{
    buf_add(&((struct http_reader *)parser->data)->start, at, length);
    return 0;
}

static struct buf *open_list(struct http_reader *reader)
{
    return reader->has_head ? &reader->trailers : &reader->headers;
}

static void end_value(struct http_reader *reader)
{
    struct buf *list = open_list(reader);

    if (!reader->is_in_value)
        return;
    while (list->data[list->length - 1] == ' ' || list->data[list->length - 1] == '\t')
        buf_set_length(list, list->length - 1);
    buf_add_char(list, '\0');
    reader->is_in_value = false;
}

static int on_name(http_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;

    end_value(reader);
    for (size_t i = 0; i < length; i++)
        if (!isgraph((unsigned char)at[i]))
            return refuse(reader, "a header's name has a space");
    buf_add(open_list(reader), at, length);
    return 0;
}

static int on_value(http_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;

    if (memchr(at, '\0', length) || memchr(at, '\r', length) || memchr(at, '\n', length))
        return refuse(reader, "it has a control character");
    if (!reader->is_in_value)
        buf_add_char(open_list(reader), '\0');
    reader->is_in_value = true;
    buf_add(open_list(reader), at, length);
    return 0;
}

static bool is_reply_without_body(const struct http_reader *reader)
{
    unsigned status = reader->parser.status_code;

    return reader->parser.type == HTTP_RESPONSE &&
           (reader->answers_head || status < HTTP_STATUS_OK || status == HTTP_STATUS_NO_CONTENT ||
            status == HTTP_STATUS_NOT_MODIFIED);
}

static int read_framing(struct http_reader *reader)
{
    const http_parser *parser = &reader->parser;
    size_t codings = 0, lengths = 0;
    const char *coding = header_find(&reader->headers, "Transfer-Encoding", &codings);
    const char *length = header_find(&reader->headers, "Content-Length", &lengths);

    if (coding &&
        (codings > 1 || strcasecmp(coding, "chunked") != 0 || !(parser->flags & F_CHUNKED) || parser->http_minor == 0))
        return refuse(reader, "its Transfer-Encoding is not one plain \"chunked\" in HTTP/1.1");
    if (length && (coding || lengths > 1 || length[strspn(length, "0123456789")] || !(parser->flags & F_CONTENTLENGTH)))
        return refuse(reader, "its Content-Length is not one number");
    /* The parser, too, must have seen just these. */
    if ((!coding && parser->uses_transfer_encoding) || (!length && parser->flags & F_CONTENTLENGTH))
        return refuse(reader, "its length is not clear");
    reader->length = length ? parser->content_length : 0;
    if (coding || length)
        reader->framing = coding ? FRAMING_CHUNKED : FRAMING_LENGTH;
    else if (parser->type == HTTP_RESPONSE)
        reader->framing = FRAMING_CLOSE;
    return 0;
}

static int on_head(http_parser *parser)
{
    struct http_reader *reader = parser->data;

    end_value(reader);
    reader->has_head = true;
    reader->stage = READER_IN_BODY;
    if (parser->http_major != 1 || parser->http_minor > 1)
        return refuse(reader, "it is not HTTP/1.0 or HTTP/1.1");
    if (!is_reply_without_body(reader) && read_framing(reader) < 0)
        return -1;
    http_parser_pause(parser, 1);
    return is_reply_without_body(reader);
}

static int on_body(http_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;

    if (check_framing(reader, at) < 0)
        return -1;
    reader->unchecked = at + length;
    reader->follows_data = true;
    reader->take_body(reader->context, at, length);
    return 0;
}

static int on_end(http_parser *parser)
{
    struct http_reader *reader = parser->data;

    end_value(reader);
    reader->stage = READER_DONE;
    http_parser_pause(parser, 1);
    return 0;
}

static const http_parser_settings callbacks = {
    .on_message_begin = on_begin,
    .on_url = on_start,
    .on_status = on_start,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_end,
};

static void set_head_limit(void)
{
    http_parser_set_max_header_size(PROXY_HEAD_LIMIT);
}

void http_reader_start(struct http_reader *reader, enum http_parser_type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, set_head_limit);
    *reader = (struct http_reader){ .take_body = reader->take_body,
                                    .context = reader->context,
                                    .answers_head = reader->answers_head,
                                    .start = reader->start,
                                    .headers = reader->headers,
                                    .trailers = reader->trailers };
    buf_set_length(&reader->start, 0);
    buf_set_length(&reader->headers, 0);
    buf_set_length(&reader->trailers, 0);
    http_parser_init(&reader->parser, type);
    reader->parser.data = reader;
}

void http_reader_free(struct http_reader *reader)
{
    buf_free(&reader->start);
    buf_free(&reader->headers);
    buf_free(&reader->trailers);
}

static size_t execute(struct http_reader *reader, const char *bytes, size_t length)
{
    reader->unchecked = bytes;
    size_t taken = http_parser_execute(&reader->parser, &callbacks, bytes, length);
    enum http_errno failure = HTTP_PARSER_ERRNO(&reader->parser);

    check_framing(reader, bytes + taken);
    reader->is_oversized = failure == HPE_HEADER_OVERFLOW;
    if (failure == HPE_PAUSED)
        http_parser_pause(&reader->parser, 0);
    else if (failure != HPE_OK)
        refuse(reader, reader->is_oversized ? "its head is over 64 KiB" : http_errno_description(failure));
    return taken;
}

size_t http_reader_feed(struct http_reader *reader, const char *bytes, size_t length)
{
    bool had_head = reader->has_head;

    if (reader->flaw || reader->stage == READER_DONE || !length)
        return 0;
    size_t taken = execute(reader, bytes, length);

    if (had_head || !reader->has_head || reader->flaw)
        return taken;
    reader->keeps_alive = http_should_keep_alive(&reader->parser);
    /* The parser has paused before the head's last byte. */
    return taken + execute(reader, bytes + taken, 1);
}

bool header_next(const struct buf *list, struct header *header)
{
    const char *name = header->value ? header->value + strlen(header->value) + 1 : buf_str(list);
    const char *end = buf_str(list) + list->length;

    if (name >= end || name + strlen(name) == end)
        return false;
    *header = (struct header){ name, name + strlen(name) + 1 };
    return true;
}

const char *header_find(const struct buf *list, const char *name, size_t *ret_count)
{
    const char *first = NULL;
    size_t count = 0;

    FOR_EACH_HEADER(header, list)
        if (strcasecmp(header.name, name) == 0 && count++ == 0)
            first = header.value;
    if (ret_count)
        *ret_count = count;
    return first;
}

bool header_is_in(const char *name, const char *const table[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(name, table[i]) == 0)
            return true;
    return false;
}

void header_write(struct buf *out, const char *name, const char *value)
{
    buf_add_str(out, name);
    buf_add_str(out, ": ");
    buf_add_str(out, value);
    buf_add_str(out, "\r\n");
}

void framing_write_head_end(struct buf *out, enum framing framing, uint64_t length)
{
    if (framing == FRAMING_LENGTH)
        buf_format(out, "Content-Length: %" PRIu64 "\r\n", length);
    else if (framing == FRAMING_CHUNKED)
        header_write(out, "Transfer-Encoding", "chunked");
    buf_add_str(out, "\r\n");
}

void framing_write_data(struct buf *out, enum framing framing, const char *bytes, size_t length)
{
    if (!length)
        return;
    if (framing == FRAMING_CHUNKED)
        buf_format(out, "%zx\r\n", length);
    buf_add(out, bytes, length);
    if (framing == FRAMING_CHUNKED)
        buf_add_str(out, "\r\n");
}
