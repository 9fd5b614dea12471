/*
 * Filesystems that take several spellings for one name: SECRET.TXT, "secret.txt." or SECRET~1.TXT on exFAT, FAT, or a
 * folder shared from macOS or Windows. Rules go by names, so in the workspace a path is judged as it is listed. Any
 * thread may call these.
 */
#pragma once

#include "resolve/target.h"

/* Call once, before any path is resolved. `workspace` may be NULL, and must outlive the other calls. No I/O. */
void spelling_set_workspace(const char *workspace);

/* Respells the target's path as its folders list it. -EACCES, and one line, if that spelling cannot be told. */
int spelling_correct(struct target *target);

/* Whether the folder at `path`, which ends in a slash, takes a name in any case for the same name. */
bool spelling_folder_folds_case(const char *path);
