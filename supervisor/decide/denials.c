#include "decide/denials.h"

#include <pthread.h>

#include "common/buf.h"
#include "common/notice.h"
#include "common/strlist.h"
#include "report/report.h"

enum {
    LINE_LIMIT = 20,
};

struct denials {
    pthread_mutex_t lock;
    bool quiet;
    struct strlist printed;
    uint64_t left_out;
    void (*hear)(void *context, struct buf *line);
    void *listener;
};

struct denials *denials_new(bool quiet)
{
    struct denials *denials = xcalloc(1, sizeof(*denials));

    pthread_mutex_init(&denials->lock, NULL);
    denials->quiet = quiet;
    return denials;
}

void denials_free(struct denials *denials)
{
    if (denials)
        strlist_free(&denials->printed);
    free(denials);
}

void denials_listen(struct denials *denials, void (*hear)(void *context, struct buf *line), void *context)
{
    denials->hear = hear;
    denials->listener = context;
}

void denials_print(struct denials *denials, const char *line)
{
    AUTO_BUF struct buf heard = { 0 };

    report_denial(line, NULL, NULL);
    if (denials->hear) {
        buf_add_str(&heard, line);
        denials->hear(denials->listener, &heard);
        line = buf_str(&heard);
    }
    pthread_mutex_lock(&denials->lock);
    bool is_new = !denials->quiet && !strlist_has(&denials->printed, line);
    bool has_room = denials->printed.count < LINE_LIMIT;

    if (is_new && has_room)
        strlist_add(&denials->printed, line);
    else if (is_new)
        denials->left_out++;
    pthread_mutex_unlock(&denials->lock);
    if (is_new && has_room)
        notice("%s", line);
}

void denials_finish(struct denials *denials)
{
    pthread_mutex_lock(&denials->lock);
    unsigned long long left_out = denials->left_out;
    pthread_mutex_unlock(&denials->lock);

    if (left_out)
        notice("%llu more %s not shown (record them all with --log)", left_out, left_out == 1 ? "denial" : "denials");
}
