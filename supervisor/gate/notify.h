/* The desktop notification that calls the user to a prompt. It never holds the prompt up. */
#pragma once

#include "gate/child.h"
#include "gate/subject.h"

struct notification {
    const struct config *config;
    const struct subject *subject;
    struct children children;
    pthread_t thread;
    bool started;
};

/* Runs notify-send on a thread of its own. Without notify-send, nothing happens. */
void notification_start(struct notification *notification);

/* For when the prompt is over: ends notify-send if it is still running. */
void notification_finish(struct notification *notification);
