#include "ops/headers.h"
#include "broker/dispatch.h"

#include <fcntl.h>
#include <pthread.h>

#include "common/file.h"
#include "common/map.h"
#include "common/path.h"
#include "ops/request.h"
#include "places/places.h"

enum {
    /* One that goes unused costs a fifth of a question. */
    SPARES_AT_ONCE = 24,
};

struct headers {
    pthread_mutex_t lock; /* For adding; an entry of `paths` below `count` never changes. */
    struct map numbers;
    _Atomic size_t count;
    char *paths[HEADER_LIMIT];
};

struct headers *headers_new(void)
{
    struct headers *headers = xresize(NULL, 1, sizeof(*headers));

    memset(headers, 0, offsetof(struct headers, paths));
    pthread_mutex_init(&headers->lock, NULL);
    return headers;
}

/* HEADER_LIMIT if it is new and there is no room. */
static size_t number_of(struct headers *headers, const char *path)
{
    pthread_mutex_lock(&headers->lock);
    size_t *known = map_get(&headers->numbers, path, strlen(path)), number = known ? *known : headers->count;
    if (!known && number < HEADER_LIMIT) {
        *(size_t *)map_put(&headers->numbers, path, strlen(path), sizeof(number)) = number;
        headers->paths[number] = xstrdup(path);
        headers->count++;
    }
    pthread_mutex_unlock(&headers->lock);
    return number;
}

/* Returns whether it had not been given before. */
static bool mark_given(struct headers_given *given, size_t number)
{
    uint64_t bit = UINT64_C(1) << number % 64, *word = &given->bits[number / 64];
    bool is_new = !(*word & bit);

    *word |= bit;
    return is_new;
}

static void add_spare(struct request *request, const char *path)
{
    struct request spare;

    request_init(&spare, request->broker, TRANSPORT_PIPE);
    spare.caller = request->caller;
    spare.known = request->known;
    spare.op = OP_OPEN;
    spare.path = path;
    if (dispatch_serve(&spare) == 0)
        request->prefetched[request->prefetched_count++] = fd_take(&spare.reply_fd);
    request_free(&spare);
}

/* What lies in /proc differs from one process to the next. */
static bool is_system_path(const struct request *request, const char *path)
{
    return places_is_baseline(request->broker->session->places, path) && !path_within(path, "/proc");
}

void headers_add_spares(struct request *request)
{
    struct headers *headers = request->broker->headers;
    struct headers_given *given = &request->known->headers;
    char resolved[PATH_MAX];

    /* A path that starts in a system folder may lead anywhere, and what is kept gets no second verdict. */
    if (!is_system_path(request, request->path) || fd_target(request->reply_fd, resolved, sizeof(resolved)) < 0 ||
        !is_system_path(request, resolved))
        return;
    buf_add_char(&request->reply, 1);
    size_t number = number_of(headers, resolved);
    if (number < HEADER_LIMIT)
        mark_given(given, number);
    for (size_t tried = 0; ++number < headers->count && tried < SPARES_AT_ONCE;)
        if (mark_given(given, number)) {
            add_spare(request, headers->paths[number]);
            tried++;
        }
}
