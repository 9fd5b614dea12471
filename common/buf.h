/* A growing string of bytes. The zero value is empty; once anything is added, `data` ends in a NUL. */
#pragma once

#include <stdarg.h>

#include "common/util.h"

struct buf {
    char *data;
    size_t length;
    size_t capacity;
};

#define AUTO_BUF AUTO(buf_free)

void buf_free(struct buf *buf);
void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_char(struct buf *buf, char c);
void buf_add_str(struct buf *buf, const char *text);
void buf_format(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vformat(struct buf *buf, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Room for `extra` more bytes at the end. Write there, then call buf_set_length(). */
char *buf_reserve(struct buf *buf, size_t extra);
void buf_set_length(struct buf *buf, size_t length);

/* Removes the first `count` bytes. */
void buf_drop(struct buf *buf, size_t count);

bool buf_equals(const struct buf *a, const struct buf *b);

/* The content, never NULL. buf_take() hands it to the caller and leaves the buffer empty. */
const char *buf_str(const struct buf *buf);
char *buf_take(struct buf *buf);
