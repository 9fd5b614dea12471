/* Scoped clean-up, allocation and the smallest string helpers. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_CLOSE AUTO(fd_close)
#define AUTO_FREE AUTO(pointer_free)

/* pegg-run's own exit statuses. */
enum exit_status {
    EXIT_TIMED_OUT = 124,
    EXIT_CANNOT_START = 125,
    EXIT_DENIED = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_CANCELLED = 130,
    EXIT_PAST_LIMIT = 137,
};

/* Closes `*fd` if it is open, and keeps errno. */
static inline void fd_close(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static inline int fd_take(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

static inline void pointer_free(void *address_of_pointer)
{
    free(*(void **)address_of_pointer);
}

static inline void mutex_release(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

/* Holds `mutex` until the end of the block. */
#define LOCK_SCOPE(mutex) \
    AUTO(mutex_release) __attribute__((unused)) pthread_mutex_t *held_mutex = (pthread_mutex_lock(mutex), (mutex))

/* The result of a libc call as a value or a negative errno. */
static inline int or_errno(long result)
{
    return result < 0 ? -errno : (int)result;
}

static inline bool str_eq(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool str_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix);
bool str_in(const char *text, const char *const table[], size_t count);
#define STR_IN(text, table) str_in(text, table, ARRAY_LEN(table))
bool str_starts_any(const char *text, const char *const prefixes[], size_t count);
#define STR_STARTS_ANY(text, prefixes) str_starts_any(text, prefixes, ARRAY_LEN(prefixes))

/* These never fail: with no memory left the process exits 125, and the keeper ends the run. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xresize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
_Noreturn void out_of_memory(void);

/* Makes room for item `count` in an array that only this function has grown, and returns the array. */
void *array_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Writes `number` and a NUL, far quicker than printf, and returns where the NUL is. */
char *decimal_put(char *into, uint32_t number);

int64_t monotonic_ms(void);

/* Why something failed, in words for the user: set once, where the context is known. */
struct error {
    char text[1024];
};

/* Fills `error` and returns `code`, a negative errno. */
int error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);
