/*
 * In a burst of changes, a lock among runs is kept from one to the next, and a thread lets go of it within 20 ms. So
 * the system calls for it are paid once for hundreds of files. Any thread may call.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct lingering {
    void (*end)(void *context);
    void *context;
    atomic_bool is_on; /* Cleared before `end` is called. */
    atomic_uint uses;
    struct lingering *next;
};

/* True if `end` will now be called, once. False if that was so already, or if there is no burst yet. */
bool linger_begin(struct lingering *linger);

/* Ends them all now. The caller must hold nothing that an `end` takes. */
void linger_end_all(void);
