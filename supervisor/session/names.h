/*
 * The names that a session's calls have made in /tmp. Each is a symbolic link in the session's folder `dir`, whose text
 * tells the file from any other, so the record outlasts every process and is read with no lock and no open.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define SESSION_TMP "/tmp"

int session_names_start(int dir);

/*
 * Whether the session made /tmp/NAME: the file `st`, or with NULL whichever is there. Waits if another call is just
 * making it.
 */
bool session_names_hold(int dir, const char *name, const struct stat *st);

/* After a rename onto the name: whether that was expected, and `replaced` is the file on record. */
bool session_names_held(int dir, const char *name, const struct stat *replaced);

/* These three write, which takes a thread outside the broker's domain. The first two bracket the making. */
void session_names_expect(int dir, const char *name);
int session_names_add(int dir, const char *name);
void session_names_forget(int dir, const char *name);

/* Calls `visit` with the path of each that is still the session's. */
void session_names_visit(int dir, void (*visit)(void *context, const char *path), void *context);
