/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>

#include "common/buf.h"

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for every input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn static inline void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

/* What is left of the input. */
struct input {
    const char *bytes;
    size_t length;
};

/* 0 past the end. */
static inline uint8_t input_byte(struct input *input)
{
    if (!input->length)
        return 0;
    input->length--;
    return (uint8_t)*input->bytes++;
}

/* Takes what comes before the next `separator`, or all that is left, as a new string of just that size. */
static inline char *input_text(struct input *input, char separator)
{
    const char *end = memchr(input->bytes, separator, input->length);
    size_t length = end ? (size_t)(end - input->bytes) : input->length;
    char *text = xstrndup(input->bytes, length);

    input->bytes += length;
    input->length -= length;
    input_byte(input);
    return text;
}

static inline bool buf_holds(const struct buf *buf, const void *bytes, size_t length)
{
    return buf->length == length && memcmp(buf_str(buf), bytes, length) == 0;
}
