#include "preload/affinity.h"

void affinity_hold(struct affinity *ret, int cpu)
{
    cpu_set_t only;

    ret->is_held = false;
    if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getaffinity(0, sizeof(ret->before), &ret->before) < 0)
        return;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    ret->is_held = CPU_ISSET((size_t)cpu, &ret->before) && !CPU_EQUAL(&only, &ret->before) &&
                   sched_setaffinity(0, sizeof(only), &only) == 0;
}

void affinity_release(struct affinity *affinity)
{
    if (affinity->is_held)
        sched_setaffinity(0, sizeof(affinity->before), &affinity->before);
    affinity->is_held = false;
}
