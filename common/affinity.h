/*
 * Keeping a thread on one core while it sleeps. The kernel would wake it on an idle one, which can take ten times as
 * long as the request that it waits for.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct affinity {
    bool is_held;
    pid_t thread;
    int cpu;
    cpu_set_t before;
};

/* Holds `thread`, which is 0 for this one, to `cpu` for good. */
bool affinity_move(pid_t thread, int cpu);

/* The same until the release. Does nothing unless it may run on `cpu` and on some other. */
void affinity_hold(struct affinity *ret, pid_t thread, int cpu);
/* Leaves alone a thread that someone has given other cores meanwhile. */
void affinity_release(struct affinity *affinity);

/* Holding has a price too, so it is done only for as long as waits without it keep going astray. */
struct affinity_habit {
    unsigned length, left; /* In waits. */
};

static inline bool affinity_is_wanted(const struct affinity_habit *habit)
{
    return habit->left > 0;
}

/* Call after each wait. */
void affinity_learn(struct affinity_habit *habit, bool went_astray);
