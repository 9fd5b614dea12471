/*
 * Lets a long run learn with one system call that no ignore file has changed. The kernel queues an inotify event before
 * the change returns to its author, so this is as exact as looking. Any thread may call these.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/util.h"

/* Setting watches up takes about as long as this many looks, so a run first spends that long on looking. */
#define WATCH_AFTER_LOOKS 256

struct ignore_watch {
    atomic_int fd; /* Used and changed under `lock`. */
    atomic_uint looks;
    _Atomic uint64_t epoch;
    uint64_t news;
    pthread_mutex_t lock;
    _Atomic uint32_t losses[4096]; /* By the hash of their last component, how often folders went away. */
};

void ignore_watch_init(struct ignore_watch *watch);
/* Nothing is watched afterwards. */
void ignore_watch_stop(struct ignore_watch *watch);

/* Counts a look at the disk that a watch would have saved. */
void ignore_watch_count_look(struct ignore_watch *watch);

/* Catches up, and gives a number that changes with anything that state/recent_folders.h knows; 0 while nothing is
 * watched. */
uint64_t ignore_watch_count_news(void *watch);

/* A number that changes whenever a watched folder's ignore files may have; 0 while nothing is watched. */
uint64_t ignore_watch_epoch(struct ignore_watch *watch);

/* A number that grows whenever a watched folder loses a subfolder called `name`. */
uint32_t ignore_watch_losses(struct ignore_watch *watch, const char *name, size_t length);

/* False if changes to `path`, an ignore file or a folder with a final slash, cannot be relied on to show. */
bool ignore_watch_add(struct ignore_watch *watch, const char *path, bool is_top);
