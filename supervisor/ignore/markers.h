/* Ignored paths that are known by what is on the disk, and not by their name alone. Any thread may call these. */
#pragma once

#include "common/strlist.h"
#include "ignore/outputs.h"
#include "resolve/target.h"

struct config;
struct git_repo;
struct markers;

/* Does no I/O. Both must outlive the result. */
struct markers *markers_open(const struct config *config, struct git_repo *repo);
void markers_free(struct markers *markers);

/* A change that is taken as made. The zero value is none. */
struct supposed {
    const char *moved_from, *moved_to; /* A folder. */
    const char *new_file;
};

/* What the folder at `path` is by a marker file in it, or by a build file beside it. */
enum ignored_kind markers_kind_of(struct markers *markers, const char *path, const struct supposed *supposed);

/* A pyvenv.cfg that a run put there speaks only for the names that pip writes to: whether `path` is one of those. */
bool markers_is_part_of_venv(struct markers *markers, const char *path, const struct supposed *supposed);

/* Whether `name` is that of a marker file; and whether it is that or a build file's. */
bool markers_has_name(const char *name);
bool markers_may_vouch(const char *name);

/* Adds the folders that a file at `path` would be the marker or the build file of. They need not exist. */
void markers_find_folders(const char *path, struct strlist *into);

/*
 * Call before the run takes the name `path` away. Tools empty a folder in any order, and git writes a file by removing
 * it first, so for this run the folders that it vouches for stay what they are.
 */
void markers_will_lose(struct markers *markers, const char *path);

/* Whether this run has taken a marker or build file away from `path`. One that it puts back counts as that did. */
bool markers_has_lost(struct markers *markers, const char *path);

/* Whether the file is a compiled program, library or object, going by its first bytes. */
bool markers_is_binary(const struct target *target);
