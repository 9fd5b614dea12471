/*
 * Lets a long run learn with one system call that no ignore file has changed. The kernel queues an inotify event before
 * the change returns to its author, so this is as exact as looking. Any thread may call these.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/util.h"

/* Closing an inotify descriptor can take a millisecond or more, so a run first spends about as long on looking. */
#define WATCH_AFTER_LOOKS 1024

struct ignore_watch {
    atomic_int fd;
    atomic_uint looks;
    atomic_bool draining;
    _Atomic uint64_t epoch;
    pthread_mutex_t lock;
    atomic_bool names[4096]; /* By hash, the last components of the watched folders. */
};

void ignore_watch_init(struct ignore_watch *watch);
void ignore_watch_destroy(struct ignore_watch *watch);

/* Counts a look at the disk that a watch would have saved. */
void ignore_watch_count_look(struct ignore_watch *watch);

/* A number that changes whenever a watched folder's ignore files or subfolders may have; 0 while nothing is watched. */
uint64_t ignore_watch_epoch(struct ignore_watch *watch);

/* False if changes to `folder`, which ends in a slash, cannot be relied on to show. */
bool ignore_watch_add(struct ignore_watch *watch, const char *folder);
