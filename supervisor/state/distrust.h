/*
 * Markers and build files that are not the user's word on their folder, until `pegg-run trust`. An entry goes by the
 * folder and the name, so it outlasts a new file at that name, a move of the folder, and a change of workspace.
 */
#pragma once

#include "config/config.h"

enum distrust {
    DISTRUST_NONE,
    DISTRUST_PLACED, /* A run put it there. */
    DISTRUST_VOID,   /* Git tracked it, or it came back to files of the user's. */
};

enum distrust distrust_of(const struct config *config, const char *path);

/* The last that was added for `path`, whichever folder was there then. */
enum distrust distrust_last_at(const struct config *config, const char *path);

/* For the name `path`, whose folder must exist. If that is about to move, `known_as` is where the name will be. */
int distrust_add(const struct config *config, const char *path, const char *known_as, enum distrust level);
void distrust_remove(const struct config *config, const char *path);

/* Whether `path` is in one of the folders that hold the entries when there is no writable home. No I/O. */
bool distrust_is_spare_store(const char *path);

/* For `pegg-run trust`. Returns how many of the workspace's files count now, or -errno. */
int distrust_release(const struct config *config);
