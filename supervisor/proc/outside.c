#include "proc/outside.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "common/util.h"
#include "proc/thread.h"

struct errand {
    int (*job)(void *context);
    void *context;
    int result;
    int saved_errno;
    sem_t done;
    struct errand *next;
};

static _Thread_local bool inside;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct errand *waiting;
static int bell = -1;

void outside_leave(void)
{
    inside = true;
}

int outside_open(void)
{
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return or_errno(bell);
}

int outside_call(int (*job)(void *context), void *context)
{
    if (!inside)
        return job(context);

    struct errand errand = { .job = job, .context = context };
    sem_init(&errand.done, 0, 0);
    pthread_mutex_lock(&lock);
    errand.next = waiting;
    waiting = &errand;
    pthread_mutex_unlock(&lock);
    eventfd_write(bell, 1);
    while (sem_wait(&errand.done) < 0)
        continue;
    sem_destroy(&errand.done);
    errno = errand.saved_errno;
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): outside_serve() took it off the list before it was run.
    return errand.result;
}

static void *run_errand(void *context)
{
    struct errand *errand = context;

    errand->result = errand->job(errand->context);
    errand->saved_errno = errno;
    sem_post(&errand->done);
    return NULL;
}

void outside_serve(void)
{
    eventfd_t rings;

    eventfd_read(bell, &rings);
    pthread_mutex_lock(&lock);
    struct errand *errand = waiting;
    waiting = NULL;
    pthread_mutex_unlock(&lock);

    for (struct errand *next; errand; errand = next) {
        next = errand->next;
        int result = thread_start(run_errand, errand);
        if (result < 0) {
            errand->result = result;
            errand->saved_errno = -result;
            sem_post(&errand->done);
        }
    }
}
