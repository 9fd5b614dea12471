/*
 * The broker's life, and the threads that wait on the listener. The kernel wakes every waiting thread for each
 * notification, so one waits as a rule; the pool manager adds a worker whenever notifications queue up behind busy
 * ones.
 */
#include "broker/broker.h"

#include <poll.h>
#include <semaphore.h>

#include "broker/listener.h"
#include "common/file.h"
#include "common/kernel.h"
#include "ops/files/drafts.h"
#include "ops/net/network.h"
#include "ops/process/approvals.h"
#include "ops/rollback.h"
#include "proc/outside.h"
#include "proc/thread.h"

enum {
    WORKER_LIMIT = 2048,
    SHORT_ROUND_US = 1000, /* After notifications have queued up. It doubles with each round in which none do. */
    LONG_ROUND_US = 4000,
    QUIET_ROUNDS = 2,
    SURPLUS_LIMIT = 32, /* A worker leaves once it has found another waiting this many times in a row. */
};

struct worker_pool {
    struct broker *broker;
    atomic_uint workers;
    atomic_uint waiting;
    atomic_bool was_busy;
    atomic_bool manager_sleeps;
    sem_t alarm;
};

struct broker *broker_new(struct decider *decider, mode_t umask, bool approved)
{
    struct broker *broker = xcalloc(1, sizeof(*broker));

    broker->decider = decider;
    broker->umask = umask;
    broker->approvals = approvals_new(approved);
    broker->drafts = drafts_new();
    broker->rollback = rollback_new();
    broker->locks = path_locks_new(decider->config, workspace_project(decider->workspace));
    broker->network = network_new(&decider->config->policy);
    return broker;
}

bool broker_finish(struct broker *broker)
{
    broker->finished = true;
    drafts_settle(broker, true);
    bool is_idle = path_locks_pause(broker->locks);

    if (is_idle) {
        path_locks_resume(broker->locks);
        rollback_settle(broker, true);
    }
    return is_idle;
}

void broker_hold_back(struct broker *broker, bool is_wanted)
{
    path_locks_hold_back(broker->locks, is_wanted);
}

bool broker_pause(struct broker *broker)
{
    return path_locks_pause(broker->locks);
}

void broker_resume(struct broker *broker)
{
    path_locks_resume(broker->locks);
}

bool broker_denied_tool(const struct broker *broker)
{
    return broker->denied_tool;
}

/* These two decide the run's status, and one command among a whole agent's many has no say in that. */
bool broker_took_back(const struct broker *broker)
{
    return !broker->decider->config->is_whole_agent && rollback_has_happened(broker->rollback);
}

bool broker_lost_change(const struct broker *broker)
{
    return !broker->decider->config->is_whole_agent && broker->lost_change;
}

static int listener_events(const struct worker_pool *pool, int timeout_ms)
{
    struct pollfd listener = { .fd = pool->broker->listener, .events = POLLIN };

    return poll(&listener, 1, timeout_ms) > 0 ? listener.revents : 0;
}

static void stop_waiting(struct worker_pool *pool)
{
    pool->waiting--;
    if (pool->manager_sleeps && atomic_exchange(&pool->manager_sleeps, false))
        sem_post(&pool->alarm);
}

/*
 * Waits for one notification and serves it. False once no sandboxed process is left. The thread counts as waiting from
 * before it responds, since the caller may take its core at once and call again.
 */
static bool serve_next(struct worker_pool *pool)
{
    struct seccomp_notif notification = { 0 };
    int listener = pool->broker->listener;

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
        return !(listener_events(pool, 0) & (POLLHUP | POLLNVAL));
    stop_waiting(pool);
    if (!pool->was_busy)
        pool->was_busy = true;
    struct seccomp_notif_resp response = listener_serve(pool->broker, &notification);
    pool->waiting++;
    (void)TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response));
    return true;
}

static void *work_while_needed(void *context)
{
    struct worker_pool *pool = context;

    outside_leave();
    pool->waiting++;
    for (unsigned surplus = 0; surplus < SURPLUS_LIMIT && serve_next(pool);)
        surplus = pool->waiting > 1 ? surplus + 1 : 0;
    stop_waiting(pool);
    pool->workers--;
    return NULL;
}

static void add_worker(struct worker_pool *pool)
{
    if (pool->workers++ >= WORKER_LIMIT || thread_start(work_while_needed, pool) < 0)
        pool->workers--;
}

/* The manager sleeps until a worker takes a notification, unless all workers are busy already. */
static void sleep_until_busy(struct worker_pool *pool)
{
    pool->manager_sleeps = true;
    if (pool->waiting == 0 && atomic_exchange(&pool->manager_sleeps, false))
        return;
    while (sem_wait(&pool->alarm) < 0)
        continue;
}

static void *manage_pool(void *context)
{
    struct worker_pool *pool = context;

    for (unsigned quiet = 0, round_us = LONG_ROUND_US;;) {
        usleep(round_us);
        round_us = round_us < LONG_ROUND_US ? 2 * round_us : round_us;
        quiet = atomic_exchange(&pool->was_busy, false) ? 0 : quiet + 1;
        if (pool->waiting) {
            if (quiet >= QUIET_ROUNDS)
                sleep_until_busy(pool);
            continue;
        }
        int events = listener_events(pool, quiet >= QUIET_ROUNDS ? -1 : 0);
        if (events & (POLLHUP | POLLNVAL))
            return NULL;
        if ((events & POLLIN) && pool->waiting == 0) {
            add_worker(pool);
            round_us = SHORT_ROUND_US;
        }
    }
}

void broker_serve(struct broker *broker, int listener)
{
    static struct worker_pool pool;

    broker->listener = listener;
    pool.broker = broker;
    pool.waiting = 1;
    sem_init(&pool.alarm, 0, 0);
    /* Since Linux 6.6, a caller and its worker can wake each other on the same core. */
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);

    /* The first notification is the command's exec: the rest of the set-up runs while the kernel loads it. */
    if (!serve_next(&pool))
        return;
    fd_keep_folder();
    if (thread_start(manage_pool, &pool) < 0)
        out_of_memory();
    while (serve_next(&pool))
        continue;
}
