/*
 * Keeps runs from changing what a path means between another run's verdict and its act. Take no store lock before this
 * one. Without a writable home it lies in a shared temp folder, and without that it keeps nobody waiting.
 */
#pragma once

#include "config/config.h"

struct names_lock;

/*
 * The lock for changes in `project`, or with NULL for changes anywhere. It stands in the way of those for the folders
 * above and below, and lasts as long as the process. An owner that is stopped keeps the others waiting for
 * `patience_ms` each time. No I/O.
 */
struct names_lock *names_lock_open(const struct config *config, const char *project, unsigned patience_ms);

/* Any number of threads may share it; one that wants it `alone` must have kept the others out. -EBUSY if it gives up.
 */
int names_lock_take(struct names_lock *lock, bool alone);
void names_lock_release(struct names_lock *lock);
