/* Making a temp folder, and removing whatever a hostile program left in it. */
#pragma once

#include <stdbool.h>

int temp_make(const char *parent, char **ret_path);

/* The same in TMPDIR, or else in the usual places; never in `workspace`, which may be NULL. */
int temp_make_outside(const char *workspace, char **ret_path);

/* Whether `path` is a folder of this user's, and no link. */
bool temp_is_own(const char *path);

/* Removes a file or a tree of any depth and any permissions. Follows no link, and stays on one filesystem. */
void temp_remove(const char *path);
