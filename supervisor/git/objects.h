/* Whether a repository's object store has some content. It has no lock, and what cannot be read counts as missing. */
#pragma once

#include "git/blob.h"

struct git_objects;

struct git_objects *git_objects_open(void);
void git_objects_free(struct git_objects *objects);

/* Looks in the repository of the nearest working tree above `path`. */
bool git_objects_hold(struct git_objects *objects, const char *path, struct git_span content);
