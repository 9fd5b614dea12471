/*
 * A link or a config in one part of the workspace can name a file in another, and nothing near that file shows it. So
 * the upper folders are searched, once a run, and only before a change to what could be a hook, a config or a setting.
 */
#pragma once

#include "workspace/protected_aliases.h"
#include "workspace/target.h"

/* Whether `relative`, the judged end of a path, is called as a hook or a setting is. No I/O. */
bool protected_distant_by_name(const char *relative);

/* Whether `op` on `target`, which exists, could change one that is in use under another name. */
bool protected_distant_by_content(enum file_op op, const struct target *target);

/* Adds to `aliases` what the workspace's upper folders name. Returns whether they all could be looked at. */
bool protected_distant_search(struct protected_aliases *aliases, const struct git_repo *repo, const char *workspace);
