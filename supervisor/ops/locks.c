#include "ops/locks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/path.h"
#include "ignore/patterns.h"
#include "state/linger.h"
#include "state/names_lock.h"

enum {
    PATIENCE_MS = 20 * 1000,
    /* A close can hang, on a file server. */
    HANDOVER_PATIENCE_SECONDS = 1,
};

struct path_locks {
    pthread_mutex_t gate; /* Held while new requests are held back. */
    atomic_bool holds_back;
    pthread_mutex_t alone; /* Taken before `threads` is held to write, and kept during a walk. */
    pthread_rwlock_t threads;
    pthread_rwlock_t handovers;                  /* Held to read during each. */
    struct names_lock *runs[AMONG_ALL_RUNS + 1]; /* Taken last. */
    _Atomic enum lock_scope widest;
    /* The rename that is being walked, if `from` is set. Guarded by `threads`. */
    const char *from, *to;
    enum lock_scope walk_scope;
};

struct path_locks *path_locks_new(const struct config *config, const char *project)
{
    struct path_locks *locks = xcalloc(1, sizeof(*locks));
    pthread_rwlockattr_t fair;

    pthread_mutex_init(&locks->gate, NULL);
    pthread_mutex_init(&locks->alone, NULL);
    pthread_rwlockattr_init(&fair);
    pthread_rwlockattr_setkind_np(&fair, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&locks->threads, &fair);
    pthread_rwlock_init(&locks->handovers, &fair);
    locks->runs[AMONG_PROJECT_RUNS] = names_lock_open(config, project, PATIENCE_MS);
    locks->runs[AMONG_ALL_RUNS] = names_lock_open(config, NULL, PATIENCE_MS);
    return locks;
}

int path_locks_take(struct path_locks *locks, struct lock_need need, struct lock_need *ret)
{
    *ret = (struct lock_need){ .mode = need.mode };
    if (need.mode == UNLOCKED)
        return 0;
    if (locks->holds_back) {
        pthread_mutex_lock(&locks->gate);
        pthread_mutex_unlock(&locks->gate);
    }
    if (need.mode == LOCKED_ALONE) {
        pthread_mutex_lock(&locks->alone);
        pthread_rwlock_wrlock(&locks->threads);
    } else {
        pthread_rwlock_rdlock(&locks->threads);
    }
    if (need.scope == AMONG_THREADS)
        return 0;
    /* The walk's lock among runs covers us too. To ask for the other one would be to wait for ourselves. */
    if (locks->from && locks->walk_scope != AMONG_THREADS && locks->walk_scope != need.scope) {
        path_locks_release(locks, ret);
        return path_locks_take(locks, (struct lock_need){ LOCKED_ALONE, need.scope }, ret);
    }
    for (enum lock_scope seen = locks->widest; seen < need.scope;)
        atomic_compare_exchange_weak(&locks->widest, &seen, need.scope);
    int result = names_lock_take(locks->runs[need.scope], need.mode == LOCKED_ALONE);
    ret->scope = result == 0 ? need.scope : AMONG_THREADS;
    return result;
}

void path_locks_release(struct path_locks *locks, struct lock_need *held)
{
    if (held->scope != AMONG_THREADS)
        names_lock_release(locks->runs[held->scope]);
    if (held->mode != UNLOCKED)
        pthread_rwlock_unlock(&locks->threads);
    if (held->mode == LOCKED_ALONE)
        pthread_mutex_unlock(&locks->alone);
    *held = (struct lock_need){ 0 };
}

enum lock_scope path_locks_widest_scope(const struct path_locks *locks)
{
    return locks->widest;
}

void path_locks_begin_walk(struct path_locks *locks, struct lock_need held, const char *from, const char *to)
{
    locks->from = from;
    locks->to = to;
    locks->walk_scope = held.scope;
    pthread_rwlock_unlock(&locks->threads);
}

void path_locks_end_walk(struct path_locks *locks)
{
    pthread_rwlock_wrlock(&locks->threads);
    locks->from = locks->to = NULL;
}

static bool overlaps(const char *a, const char *b)
{
    return path_within(a, b) || path_within(b, a);
}

bool path_locks_change_disturbs_walk(const struct path_locks *locks, const struct target *target)
{
    return locks->from && (overlaps(target->path, locks->from) || overlaps(target->path, locks->to) ||
                           S_ISLNK(target->st.st_mode) || STR_IN(path_base(target->path), ignore_file_names));
}

void path_locks_begin_handover(struct path_locks *locks)
{
    pthread_rwlock_rdlock(&locks->handovers);
}

void path_locks_end_handover(struct path_locks *locks)
{
    pthread_rwlock_unlock(&locks->handovers);
}

void path_locks_await_handovers(struct path_locks *locks)
{
    struct timespec end;

    /* The thread sanitizer does not know the call that takes another clock. */
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += HANDOVER_PATIENCE_SECONDS;
    if (pthread_rwlock_timedwrlock(&locks->handovers, &end) == 0)
        pthread_rwlock_unlock(&locks->handovers);
}

void path_locks_hold_back(struct path_locks *locks, bool is_wanted)
{
    if (atomic_exchange(&locks->holds_back, is_wanted) != is_wanted)
        (is_wanted ? pthread_mutex_lock : pthread_mutex_unlock)(&locks->gate);
}

bool path_locks_pause(struct path_locks *locks)
{
    if (pthread_mutex_trylock(&locks->alone) != 0)
        return false;
    bool is_paused = pthread_rwlock_trywrlock(&locks->threads) == 0;
    pthread_mutex_unlock(&locks->alone);
    linger_end_all();
    return is_paused;
}

void path_locks_resume(struct path_locks *locks)
{
    pthread_rwlock_unlock(&locks->threads);
}
