/* The names under which editors and other tools keep a copy of a file beside it: notes.txt~, .notes.txt.swp. */
#pragma once

#include <limits.h>

#include "common/util.h"

/* Whether `test` holds for some name that `name` would be a copy of. Copies of copies count. */
bool editor_copy_of_any(const char *name, bool (*test)(const char *original, void *context), void *context);

/* Every copy's name matches one of these. */
void editor_copy_each_glob(void (*visit)(const char *glob, size_t length, void *context), void *context);
