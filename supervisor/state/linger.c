#include "state/linger.h"

#include <pthread.h>

#include "common/util.h"
#include "proc/thread.h"

enum {
    USES_IN_A_BURST = 64,
    LINGER_US = 20 * 1000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_begun = PTHREAD_COND_INITIALIZER;
static struct lingering *first;
static bool has_thread;

void linger_end_all(void)
{
    LOCK_SCOPE(&lock);
    for (; first; first = first->next) {
        first->is_on = false;
        first->end(first->context);
    }
}

static void *keep_time(void *context)
{
    for (;; linger_end_all()) {
        pthread_mutex_lock(&lock);
        while (!first)
            pthread_cond_wait(&has_begun, &lock);
        pthread_mutex_unlock(&lock);
        usleep(LINGER_US);
    }
    return context;
}

bool linger_begin(struct lingering *linger)
{
    if (linger->is_on || ++linger->uses < USES_IN_A_BURST)
        return false;
    LOCK_SCOPE(&lock);
    has_thread = has_thread || thread_start(keep_time, NULL) == 0;
    if (!has_thread || atomic_exchange(&linger->is_on, true))
        return false;
    linger->next = first;
    first = linger;
    pthread_cond_signal(&has_begun);
    return true;
}
