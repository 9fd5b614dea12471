/*
 * The broker's life, and the threads that wait on the listener. The kernel wakes every waiting thread for each
 * notification, so one waits as a rule; a foreman adds another whenever notifications queue up behind busy ones.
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
#include "proc/outside.h"
#include "proc/thread.h"

enum {
    WORKER_LIMIT = 2048,
    PAUSE_PATIENCE_SECONDS = 1,
    ROUND_US = 1000,
    QUIET_ROUNDS = 8,
    CROWD = 12,       /* Changes of caller in a round. */
    SPARE_TURNS = 32, /* A worker leaves once it has found another waiting this many times in a row. */
};

struct crew {
    struct broker *broker;
    atomic_uint workers;
    atomic_uint waiting;
    atomic_bool was_busy;
    atomic_bool foreman_sleeps;
    sem_t alarm;
    atomic_uint last_caller, caller_changes;
    unsigned crowded_rounds; /* How much longer the callers are left to spread over the cores. */
};

struct broker *broker_new(struct session *session, mode_t umask, bool approved)
{
    struct broker *broker = xcalloc(1, sizeof(*broker));

    broker->session = session;
    broker->umask = umask;
    broker->approvals = approvals_new(approved);
    broker->headers = headers_new();
    broker->drafts = drafts_new();
    broker->locks = path_locks_new(session->config, workspace_project(session->workspace));
    broker->network = network_new(&session->config->policy);
    return broker;
}

bool broker_finish(struct broker *broker)
{
    broker->finished = true;
    drafts_settle(broker, true);
    bool is_idle = path_locks_pause(broker->locks, 0);

    if (is_idle)
        path_locks_resume(broker->locks);
    return is_idle;
}

bool broker_pause(struct broker *broker)
{
    return path_locks_widest_scope(broker->locks) != AMONG_THREADS &&
           path_locks_pause(broker->locks, PAUSE_PATIENCE_SECONDS);
}

void broker_resume(struct broker *broker)
{
    path_locks_resume(broker->locks);
}

bool broker_denied_tool(const struct broker *broker)
{
    return broker->denied_tool;
}

bool broker_lost_change(const struct broker *broker)
{
    return broker->lost_change;
}

static int listener_events(const struct crew *crew, int timeout_ms)
{
    struct pollfd listener = { .fd = crew->broker->listener, .events = POLLIN };

    return poll(&listener, 1, timeout_ms) > 0 ? listener.revents : 0;
}

static void stop_waiting(struct crew *crew)
{
    crew->waiting--;
    if (crew->foreman_sleeps && atomic_exchange(&crew->foreman_sleeps, false))
        sem_post(&crew->alarm);
}

/*
 * Waits for one notification and serves it. False once no sandboxed process is left. The thread counts as waiting from
 * before it responds, since the caller may take its core at once and call again.
 */
static bool take_turn(struct crew *crew)
{
    struct seccomp_notif notification = { 0 };
    int listener = crew->broker->listener;

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
        return !(listener_events(crew, 0) & (POLLHUP | POLLNVAL));
    stop_waiting(crew);
    if (crew->last_caller != notification.pid) {
        crew->last_caller = notification.pid;
        crew->caller_changes++;
    }
    if (!crew->was_busy)
        crew->was_busy = true;
    struct seccomp_notif_resp response = listener_serve(crew->broker, &notification);
    crew->waiting++;
    (void)TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response));
    return true;
}

static void *work_while_needed(void *context)
{
    struct crew *crew = context;

    outside_leave();
    crew->waiting++;
    for (unsigned spare_turns = 0; spare_turns < SPARE_TURNS && take_turn(crew);)
        spare_turns = crew->waiting > 1 ? spare_turns + 1 : 0;
    stop_waiting(crew);
    crew->workers--;
    return NULL;
}

static void add_worker(struct crew *crew)
{
    if (crew->workers++ >= WORKER_LIMIT || thread_start(work_while_needed, crew) < 0)
        crew->workers--;
}

/* Sleeps until a worker stops waiting, unless none waits. */
static void rest(struct crew *crew)
{
    crew->foreman_sleeps = true;
    if (crew->waiting == 0 && atomic_exchange(&crew->foreman_sleeps, false))
        return;
    while (sem_wait(&crew->alarm) < 0)
        continue;
}

/* Since Linux 6.6, each side can wake the other on its own core. */
static bool wake_in_place(int listener, bool on)
{
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, on ? SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP : 0) == 0;
}

/* That is quickest for one caller, but would draw a crowd of them onto one core. */
static void mind_crowd(struct crew *crew)
{
    unsigned before = crew->crowded_rounds;

    crew->crowded_rounds = atomic_exchange(&crew->caller_changes, 0) >= CROWD ? QUIET_ROUNDS : before - (before > 0);
    if (!before != !crew->crowded_rounds)
        wake_in_place(crew->broker->listener, !crew->crowded_rounds);
}

static void *oversee(void *context)
{
    struct crew *crew = context;

    for (unsigned quiet = 0;;) {
        usleep(ROUND_US);
        mind_crowd(crew);
        quiet = atomic_exchange(&crew->was_busy, false) ? 0 : quiet + 1;
        if (crew->waiting) {
            if (quiet >= QUIET_ROUNDS)
                rest(crew);
            continue;
        }
        int events = listener_events(crew, quiet >= QUIET_ROUNDS ? -1 : 0);
        if (events & (POLLHUP | POLLNVAL))
            return NULL;
        if ((events & POLLIN) && crew->waiting == 0)
            add_worker(crew);
    }
}

void broker_serve(struct broker *broker, int listener)
{
    static struct crew crew;

    broker->listener = listener;
    crew.broker = broker;
    crew.waiting = 1;
    sem_init(&crew.alarm, 0, 0);
    broker->wakes_in_place = wake_in_place(listener, true);

    /* The first notification is the command's exec: the rest of the set-up runs while the kernel loads it. */
    if (!take_turn(&crew))
        return;
    fd_keep_folder();
    if (thread_start(oversee, &crew) < 0)
        out_of_memory();
    while (take_turn(&crew))
        continue;
}
