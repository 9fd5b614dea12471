/* Reading a folder's entries, and keeping a folder of state clean. */
#pragma once

#include <dirent.h>

/* Deeper trees are refused with -ELOOP. */
#define FOLDER_MAX_DEPTH 256

/* `entry` has a d_type, never DT_UNKNOWN. A result other than 0 ends the visit and is passed on. */
typedef int folder_visitor(void *context, int folder, const struct dirent *entry);

/* Visits each entry of `path`, bar "." and "..". A link in its last place is not followed. Visitors may recurse. */
int folder_visit(int dir, const char *path, folder_visitor *visit, void *context);

/* Removes the half-written files that killed callers of file_replace_at() left in a folder of pegg-run's own. */
void folder_clear_leftovers(int dir);
