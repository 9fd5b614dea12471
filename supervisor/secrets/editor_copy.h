/* The names under which editors and other tools keep a copy of a file beside it: notes.txt~, .notes.txt.swp. */
#pragma once

#include <limits.h>

#include "common/strlist.h"

/* Whether `test` holds for some name that `name` would be a copy of. Copies of copies count. */
bool editor_copy_of_any(const char *name, bool (*test)(const char *original, void *context), void *context);

/* Whether `path` would be a copy of one of the paths in `listed`. */
bool editor_copy_is_of_listed(const char *path, const struct strlist *listed);

/* The regular file that `path` would be a copy of, as a new string; or NULL. */
char *editor_copy_find_original(const char *path);

/* Every copy's name matches one of these. */
void editor_copy_each_glob(void (*visit)(const char *glob, size_t length, void *context), void *context);
