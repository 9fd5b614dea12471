/* Waking a sleeping core is slow, so each end of a pipe may watch it for a moment before it sleeps. */
#pragma once

#include <poll.h>
#include <sched.h>
#include <time.h>

#define SPIN_NS 200000UL

/* Yielding lets the other end run, should it have been woken on this core. */
static inline void spin_until_readable(int fd)
{
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (now = start; (unsigned long)(now.tv_nsec - start.tv_nsec) < SPIN_NS && now.tv_sec == start.tv_sec &&
                      poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0) == 0;
         clock_gettime(CLOCK_MONOTONIC, &now))
        sched_yield();
}
