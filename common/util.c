#include "common/util.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

bool str_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);

    return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

bool str_in(const char *text, const char *const table[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text[0] == table[i][0] && str_eq(text, table[i]))
            return true;
    return false;
}

bool str_starts_any(const char *text, const char *const prefixes[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_starts(text, prefixes[i]))
            return true;
    return false;
}

void out_of_memory(void)
{
    static const char message[] = "pegg-run: out of memory\n";

    if (poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 1000) > 0)
        (void)!write(STDERR_FILENO, message, sizeof(message) - 1);
    _exit(EXIT_CANNOT_START);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xresize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xformat(const char *format, ...)
{
    char *text;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    return text;
}

void *array_grow(void *items, size_t count, size_t size)
{
    if (!items)
        return xresize(NULL, 8, size);
    return count >= 8 && (count & (count - 1)) == 0 ? xresize(items, count * 2, size) : items;
}

char *decimal_put(char *into, uint32_t number)
{
    char *end = into + 1;

    for (uint32_t rest = number / 10; rest; rest /= 10)
        end++;
    *end = '\0';
    for (char *at = end; at > into; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

int64_t monotonic_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int error_set(struct error *error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
    return code;
}
