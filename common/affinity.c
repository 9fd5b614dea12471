#include "common/affinity.h"

#include <sys/param.h>

#define HOLD_LIMIT 255U

bool affinity_move(pid_t thread, int cpu)
{
    cpu_set_t only;

    if (cpu < 0 || cpu >= CPU_SETSIZE)
        return false;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    return sched_setaffinity(thread, sizeof(only), &only) == 0;
}

void affinity_hold(struct affinity *ret, pid_t thread, int cpu)
{
    ret->is_held = false;
    ret->thread = thread;
    ret->cpu = cpu;
    if (cpu < 0 || cpu >= CPU_SETSIZE || sched_getaffinity(thread, sizeof(ret->before), &ret->before) < 0)
        return;
    ret->is_held = CPU_ISSET((size_t)cpu, &ret->before) && CPU_COUNT(&ret->before) > 1 && affinity_move(thread, cpu);
}

static bool is_as_held(const struct affinity *affinity)
{
    cpu_set_t now;

    return sched_getaffinity(affinity->thread, sizeof(now), &now) == 0 && CPU_COUNT(&now) == 1 &&
           CPU_ISSET((size_t)affinity->cpu, &now);
}

void affinity_release(struct affinity *affinity)
{
    if (affinity->is_held && is_as_held(affinity))
        sched_setaffinity(affinity->thread, sizeof(affinity->before), &affinity->before);
    affinity->is_held = false;
}

void affinity_learn(struct affinity_habit *habit, bool went_astray)
{
    if (habit->left)
        habit->left--;
    else if (went_astray)
        habit->left = habit->length = MIN(habit->length * 2 + 1, HOLD_LIMIT);
    else
        habit->length = habit->length * 7 / 8;
}
