/*
 * Keeping this thread on one core while it sleeps. The kernel would wake it on an idle one, which takes ten times as
 * long as the request that it waits for.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct affinity {
    bool is_held;
    cpu_set_t before;
};

/* Does nothing unless the thread may run on `cpu` and on some other. */
void affinity_hold(struct affinity *ret, int cpu);
void affinity_release(struct affinity *affinity);
