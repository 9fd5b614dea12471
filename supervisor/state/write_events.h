/* Hears from inotify when files are opened, and when a writer closes them. The caller does the locking. */
#pragma once

#include <sys/inotify.h>

#include "common/map.h"

struct write_events {
    int fd;             /* The inotify instance; negative while there is none. */
    int wake;           /* An eventfd that ends write_events_wait(). */
    struct map folders; /* From a folder's number to how many hold it. */
    struct {
        char *path;
        uint64_t news; /* While a recent folder has this count, its path still leads to the watched one. Or 0. */
        int number;
    } last_folder;
};

int write_events_open(struct write_events *ret);
void write_events_close(struct write_events *events);

/* Returns the number that the events of the file at `path` will have. */
int write_events_add(const struct write_events *events, const char *path);

/*
 * The kernel merges like events in a row, two writers' closes too. A watch on the file's folder puts its own between
 * them. The first returns a number for the second.
 */
int write_events_hold_folder(struct write_events *events, const char *path);
void write_events_release_folder(struct write_events *events, int number);

/* Waits for `wake`, for `limit_ms` unless that is -1, and with `for_event` for an event. */
void write_events_wait(const struct write_events *events, bool for_event, int limit_ms);

/* For any inotify instance: visits each event so far, without waiting. A failure comes as IN_Q_OVERFLOW. */
void inotify_visit(int fd, void (*visit)(void *context, const struct inotify_event *event), void *context);

/* Closes an inotify instance without the wait that this takes. */
void inotify_close(int *fd);
