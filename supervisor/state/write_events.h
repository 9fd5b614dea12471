/* Hears from inotify when files are opened, and when a writer closes them. The caller does the locking. */
#pragma once

#include <sys/inotify.h>

#include "common/util.h"

struct write_events {
    int fd;   /* The inotify instance; negative while there is none. */
    int wake; /* An eventfd that ends write_events_wait(). */
};

int write_events_open(struct write_events *ret);
void write_events_close(struct write_events *events);

/* Returns the number that the events of the file at `path` will have. */
int write_events_add(const struct write_events *events, const char *path);
/* The same for the closes of all files in the folder that holds `path`. */
int write_events_add_folder(const struct write_events *events, const char *path, bool with_opens);

/* Waits for `wake`, for `limit_ms` unless that is -1, and with `for_event` for an event. */
void write_events_wait(const struct write_events *events, bool for_event, int limit_ms);

/* For any inotify instance: visits each event so far, without waiting. A failure comes as IN_Q_OVERFLOW. */
void inotify_visit(int fd, void (*visit)(void *context, const struct inotify_event *event), void *context);

/* Closes an inotify instance without the wait that this takes. */
void inotify_close(int *fd);
