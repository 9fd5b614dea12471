#include "common/buf.h"

#include <stdio.h>

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}

char *buf_reserve(struct buf *buf, size_t extra)
{
    if (extra > SIZE_MAX / 4 - buf->length)
        out_of_memory();
    size_t needed = buf->length + extra + 1;

    if (needed > buf->capacity) {
        size_t doubled = buf->capacity ? buf->capacity * 2 : 128;

        buf->capacity = needed > doubled ? needed : doubled;
        buf->data = xresize(buf->data, buf->capacity, 1);
        buf->data[buf->length] = '\0';
    }
    return buf->data + buf->length;
}

void buf_set_length(struct buf *buf, size_t length)
{
    buf->length = length;
    if (buf->data)
        buf->data[length] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    char *end = buf_reserve(buf, length);

    if (length)
        memcpy(end, bytes, length);
    buf_set_length(buf, buf->length + length);
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_add_str(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_vformat(struct buf *buf, const char *format, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);

    if (length < 0)
        out_of_memory();
    buf_add(buf, text, (size_t)length);
    free(text);
}

void buf_format(struct buf *buf, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(buf, format, arguments);
    va_end(arguments);
}

bool buf_equals(const struct buf *a, const struct buf *b)
{
    return a->length == b->length && memcmp(buf_str(a), buf_str(b), a->length) == 0;
}

const char *buf_str(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");

    *buf = (struct buf){ 0 };
    return text;
}

void buf_drop(struct buf *buf, size_t count)
{
    if (count == 0)
        return;
    memmove(buf->data, buf->data + count, buf->length - count);
    buf_set_length(buf, buf->length - count);
}
