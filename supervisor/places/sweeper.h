/*
 * The sweeper: a process that removes the run's temp files if the supervisor is killed. The keeper cannot: it starts
 * after the temp folder is made, and in a Landlock domain that does not reach the folder above.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Call before any temp file is made. Until then, the rest do nothing. With `keeps_stderr`, whoever reads that to its
 * end finds the files gone.
 */
int sweeper_start(bool keeps_stderr);

/* Brackets the making of `path`, so that no moment is left uncovered. It is removed only if it is still the file `st`.
 */
void sweeper_expect(const char *path);
void sweeper_add(const char *path, const struct stat *st);
void sweeper_forget(const char *path);

/* Once the supervisor has cleaned up: tells the sweeper to leave, and then waits until it has. */
void sweeper_dismiss(void);
void sweeper_wait(void);
