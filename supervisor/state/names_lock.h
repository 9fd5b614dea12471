/*
 * Keeps the runs in one project from changing what a path means between another run's verdict and its act. Take no
 * store lock before this one. Without a writable home it holds nobody back.
 */
#pragma once

#include "config/config.h"

struct names_lock;

/* Does no I/O. `project` may be NULL. A holder that is stopped keeps the others waiting for `patience_ms` each time. */
struct names_lock *names_lock_open(const struct config *config, const char *project, unsigned patience_ms);
void names_lock_free(struct names_lock *lock);

/* Any number of threads may share it; one that wants it `alone` must have kept the others out. -EBUSY if it gives up.
 */
int names_lock_take(struct names_lock *lock, bool alone);
void names_lock_release(struct names_lock *lock);

/*
 * A number that the project's runs share. One that holds the lock alone starts a new era to tell the others that what
 * they remember of the project's repositories is out of date. Neither makes a system call.
 */
unsigned names_lock_era(const struct names_lock *lock);
void names_lock_start_era(struct names_lock *lock);
