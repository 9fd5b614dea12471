#include "broker/pipe_threads.h"

#include <pthread.h>
#include <sys/epoll.h>

#include "common/affinity.h"
#include "common/util.h"
#include "proc/outside.h"
#include "proc/thread.h"

enum {
    RESTING_LIMIT = 16,
};

struct job {
    int fd;
    void (*serve)(void *context);
    void *context;
};

struct server {
    struct job job;
    pid_t thread;
    int watch; /* An epoll descriptor, empty until there is a job: the first message is what wakes the thread. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct server *resting[RESTING_LIMIT];
static size_t resting_count;

/* Waits for another job. False if this thread is not needed. */
static bool rest(struct server *server)
{
    pthread_mutex_lock(&lock);
    bool stays = server->watch >= 0 && resting_count < RESTING_LIMIT;
    if (stays)
        resting[resting_count++] = server;
    pthread_mutex_unlock(&lock);
    if (!stays)
        return false;

    while (epoll_wait(server->watch, &(struct epoll_event){ 0 }, 1, -1) < 1)
        continue;
    pthread_mutex_lock(&lock);
    epoll_ctl(server->watch, EPOLL_CTL_DEL, server->job.fd, NULL);
    pthread_mutex_unlock(&lock);
    return true;
}

static void *serve_jobs(void *context)
{
    AUTO_FREE struct server *server = context;

    outside_leave();
    server->thread = gettid();
    server->watch = epoll_create1(EPOLL_CLOEXEC);
    do
        server->job.serve(server->job.context);
    while (rest(server));
    fd_close(&server->watch);
    return NULL;
}

/* The caller waits on this core, and a thread is cheap to move only while it sleeps. */
static bool give_to_resting(struct job job)
{
    pthread_mutex_lock(&lock);
    struct server *server = resting_count ? resting[resting_count - 1] : NULL;
    bool is_given =
        server && epoll_ctl(server->watch, EPOLL_CTL_ADD, job.fd, &(struct epoll_event){ .events = EPOLLIN }) == 0;
    if (is_given) {
        affinity_move(server->thread, sched_getcpu());
        server->job = job;
        resting_count--;
    }
    pthread_mutex_unlock(&lock);
    return is_given;
}

int pipe_thread_assign(int fd, void (*serve)(void *context), void *context)
{
    struct job job = { fd, serve, context };

    if (give_to_resting(job))
        return 0;
    struct server *server = xcalloc(1, sizeof(*server));
    server->job = job;
    int result = thread_start(serve_jobs, server);
    if (result < 0)
        free(server);
    return result;
}
