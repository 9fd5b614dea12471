/* The programs that the gate runs outside the sandbox. None outlives a cancellation or the supervisor. */
#pragma once

#include <pthread.h>

#include "common/buf.h"

/* Children that are cancelled together. */
struct children {
    pthread_mutex_t lock;
    pthread_cond_t gone;
    unsigned running;
    bool cancelled;
    int cancel_fd;
};

#define CHILDREN_INIT                                                                        \
    {                                                                                        \
        .lock = PTHREAD_MUTEX_INITIALIZER, .gone = PTHREAD_COND_INITIALIZER, .cancel_fd = -1 \
    }

struct child {
    const char *const *argv;  /* argv[0] is the program's path. */
    char *const *environment; /* NULL: ours. */
    const char *folder;       /* Where it starts. */
    const struct buf *input;  /* May be NULL. */
    int64_t timeout_ms;       /* 0: none. */
    bool silent;              /* Its stderr joins its output, and stays off the user's screen. */
};

/*
 * Runs `child` in a session of its own and returns its exit status, 128 plus the signal for a death by one. Otherwise
 * -ECANCELED, -ETIMEDOUT, -EFBIG for output past 64 KiB, or another errno.
 */
int child_run(struct children *children, const struct child *child, struct buf *output);

/* Ends every child with its process group, waits for that, and refuses new ones. */
void children_cancel(struct children *children);
