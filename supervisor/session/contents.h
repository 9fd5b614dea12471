/*
 * Every file and folder that a session's calls have made in /tmp, at any depth, so that its end removes nobody's work.
 * The record is a file in the session's folder `dir`. What fails to get on it is left in /tmp.
 */
#pragma once

#include "common/map.h"

int session_contents_start(int dir);

/* Returns the record; with -1, one in memory, for a whole agent. Any thread of any call may add. */
int session_contents_open(int dir);
/* Adds `path`, and all that is in it. */
void session_contents_add(int record, const char *path);

void session_contents_load(int record, struct map *ret);
/* Whether `path`, and all that is in it, is in the record that was loaded into `made`. */
bool session_contents_cover(struct map *made, const char *path);
