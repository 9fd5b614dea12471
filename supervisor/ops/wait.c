#include "ops/wait.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "common/kernel.h"
#include "ops/trapped.h"

#define TICK_SIGNAL SIGURG

enum {
    TICK_NS = 25 * 1000 * 1000,
};

static void interrupt(int number)
{
    (void)number;
}

static void catch_ticks(void)
{
    struct sigaction action = { .sa_handler = interrupt };

    sigaction(TICK_SIGNAL, &action, NULL);
}

static void mask_ticks(int how)
{
    sigset_t ticks;

    sigemptyset(&ticks);
    sigaddset(&ticks, TICK_SIGNAL);
    pthread_sigmask(how, &ticks, NULL);
}

static int wait_ticking(struct request *request, int (*attempt)(void *context), void *context)
{
    bool was_pending = false;

    for (;;) {
        struct caller_status status;
        int result = attempt(context);

        if (result != -EINTR)
            return result;
        if (!trapped_is_live(request) || caller_status(&request->caller, &status) < 0)
            return -EINTR;
        /* Another thread would have taken the process's signal by the second look: the kernel chose this one. */
        if (status.signal_for_thread || (status.signal_for_process && (status.threads == 1 || was_pending)))
            return -KERNEL_ERESTARTSYS;
        was_pending = status.signal_for_process;
    }
}

int request_wait(struct request *request, int (*attempt)(void *context), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL, ._sigev_un._tid = gettid() };
    struct itimerspec period = { .it_interval.tv_nsec = TICK_NS, .it_value.tv_nsec = TICK_NS };
    timer_t timer;

    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;
    request_unlock(request);
    pthread_once(&once, catch_ticks);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        return -errno;
    timer_settime(timer, 0, &period, NULL);
    mask_ticks(SIG_UNBLOCK);
    int result = wait_ticking(request, attempt, context);
    timer_delete(timer);
    mask_ticks(SIG_BLOCK);
    return result;
}
