/*
 * Tells a run's writes to a regular file from anyone else's.
 *
 * A run writes through descriptors, unseen. So a file is watched with inotify from the run's change until shortly after
 * its last such descriptor has closed. Meanwhile, a writer's close that no brokered open accounts for is an outsider's.
 * Then the file's change time is recorded, and from there on any later one is an outsider's, with no watch needed.
 *
 * A thread and an inotify instance exist only while a file is watched, and a moment longer. Any thread may call.
 */
#pragma once

#include "state/made.h"

struct made_watch;

struct made_watch *made_watch_new(struct made *made);
/* Settles every file. Nothing is watched afterwards. */
void made_watch_stop(struct made_watch *watch);
void made_watch_free(struct made_watch *watch);

/* For a file that the run has just created, and has open. Its record's stamp is `file->changed`. */
void made_watch_created(struct made_watch *watch, const struct identity *file, const char *path);

/* Whether the file has been watched since then, and the run has not closed it. */
bool made_watch_is_new(struct made_watch *watch, const struct stat *st);

/* Before a change. With `may_be_open`, the run could hold a descriptor that this watch has not counted. */
int made_watch_begin(struct made_watch *watch, const struct identity *file, const char *path, bool opens,
                     bool may_be_open);
/* A quick form of that for a change that opens nothing and gives no name. False if the file is not being watched. */
bool made_watch_continue(struct made_watch *watch, uint64_t inode);
/* After the change, or its failure. `path` is where the file is now. */
void made_watch_end(struct made_watch *watch, uint64_t inode, const char *path, bool has_opened);

/* Before a folder is renamed, after which the paths of the files in it are wrong. */
void made_watch_hold_open_files(struct made_watch *watch);

void made_watch_forget(struct made_watch *watch, uint64_t inode);

/* Reports all that has happened up to now. */
void made_watch_catch_up(struct made_watch *watch);
