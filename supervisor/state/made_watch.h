/*
 * Tells a run's writes to a regular file from anyone else's.
 *
 * A run writes through descriptors, unseen. So a file is watched with inotify from the run's change until shortly after
 * its last such descriptor has closed. Meanwhile, a writer's close that no brokered open accounts for is an outsider's.
 * Then the file's change time is recorded, and from there on any later one is an outsider's, with no watch needed.
 *
 * A thread and an inotify instance exist only while a file is watched. Any thread may call.
 */
#pragma once

#include "state/store.h"

enum watch_news {
    WATCH_CHANGING,      /* The run is about to change the file. */
    WATCH_OPENING,       /* The same, by opening it for writing. */
    WATCH_IN_DOUBT,      /* As many writers have closed it as the run had, but one may have been an outsider. */
    WATCH_SETTLED,       /* The run is done with it, as of `changed`. */
    WATCH_OUTSIDE_WRITE, /* It is the user's. */
    WATCH_LOST,          /* It cannot be watched. */
};

/* What the record of a file says of other runs. */
struct watch_others {
    bool is_present; /* Another live run works on the file. */
    int64_t stamp;   /* Grows by one whenever a run opens it for writing. */
};

/* Called with the watch locked. For WATCH_IN_DOUBT, `changed` is the stamp that the doubt rests on. */
struct watch_hooks {
    int (*report)(void *context, const struct identity *file, enum watch_news news);
    struct watch_others (*other_runs)(void *context, const struct identity *file);
    void *context;
};

struct made_watch;

struct made_watch *made_watch_new(struct watch_hooks hooks);
/* Settles every file. Nothing is watched afterwards. */
void made_watch_stop(struct made_watch *watch);
void made_watch_free(struct made_watch *watch);

/* For a file that the run has just created, and has open. Its record's stamp is `file->changed`. */
void made_watch_created(struct made_watch *watch, const struct identity *file, const char *path);

/* Before a change. With `may_be_open`, the run could hold a descriptor that this watch has not counted. */
int made_watch_begin(struct made_watch *watch, const struct identity *file, const char *path, bool opens,
                     bool may_be_open);
/* A quick form of that for a change that opens nothing. False if the file is not being watched. */
bool made_watch_continue(struct made_watch *watch, uint64_t inode);
/* After the change, or its failure. `path` is where the file is now. */
void made_watch_end(struct made_watch *watch, uint64_t inode, const char *path, bool has_opened);

void made_watch_forget(struct made_watch *watch, uint64_t inode);

/* Reports all that has happened up to now. */
void made_watch_catch_up(struct made_watch *watch);
