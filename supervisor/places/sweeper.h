/*
 * The sweeper: a process that removes the run's temp files if the supervisor is killed. The keeper cannot: it starts
 * after the temp folder is made, and in a Landlock domain that does not reach the folder above. In a session the
 * holder does this for every call, which saves each a fork.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "common/map.h"

/* Call before any temp file is made, and after joining a session. Until one of those, the rest do nothing. */
int sweeper_start(void);

/* Brackets the making of `path`, so that no moment is left uncovered. It is removed only if it is still the file `st`.
 */
void sweeper_expect(const char *path);
void sweeper_add(const char *path, const struct stat *st);
void sweeper_forget(const char *path);

/* Once the supervisor has cleaned up: tells the sweeper to leave, and then waits until it has. */
void sweeper_dismiss(void);
void sweeper_wait(void);

/* The sweeper's side: adds what one of those has sent to `paths`. False, and `paths` is empty, for a dismissal. */
bool sweeper_take_note(struct map *paths, const char *bytes, size_t length);
/* Frees `paths`, too. */
void sweeper_remove_all(struct map *paths);
