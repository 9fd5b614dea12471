#include "proc/outside.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "common/util.h"
#include "proc/thread.h"

struct job {
    int (*work)(void *context);
    void *context;
    int result;
    int saved_errno;
    sem_t done;
    struct job *next;
};

static _Thread_local bool inside;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job *waiting;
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

int outside_call(int (*work)(void *context), void *context)
{
    if (!inside)
        return work(context);

    struct job job = { .work = work, .context = context };
    sem_init(&job.done, 0, 0);
    pthread_mutex_lock(&lock);
    job.next = waiting;
    waiting = &job;
    pthread_mutex_unlock(&lock);
    eventfd_write(bell, 1);
    while (sem_wait(&job.done) < 0)
        continue;
    sem_destroy(&job.done);
    errno = job.saved_errno;
    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): outside_serve() took it off the list before it was run.
    return job.result;
}

static void *run_job(void *context)
{
    struct job *job = context;

    job->result = job->work(job->context);
    job->saved_errno = errno;
    sem_post(&job->done);
    return NULL;
}

void outside_serve(void)
{
    eventfd_t rings;

    eventfd_read(bell, &rings);
    pthread_mutex_lock(&lock);
    struct job *job = waiting;
    waiting = NULL;
    pthread_mutex_unlock(&lock);

    for (struct job *next; job; job = next) {
        next = job->next;
        int result = thread_start(run_job, job);
        if (result < 0) {
            job->result = result;
            job->saved_errno = -result;
            sem_post(&job->done);
        }
    }
}
