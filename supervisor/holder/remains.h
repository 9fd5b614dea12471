/*
 * Clearing away what a session leaves. Its folder is locked by its holder, or by whoever is starting or clearing it, so
 * one that can be locked belongs to nobody.
 */
#pragma once

#include <stdbool.h>

/* Takes the lock of the open folder, if it is free and the folder is still there. */
bool remains_lock(int dir);

/* With that lock: removes the session's names in /tmp, its temp folder, and then its own folder. */
void remains_clear(const char *pegg_home, const char *name, int dir);

/* Does so for each session whose holder was killed. */
void remains_clear_all(const char *pegg_home);
