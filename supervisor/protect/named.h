/*
 * Paths that are protected because something names them: the user's or the workspace's git config, a link among the
 * workspace's hooks, or a link among its top-level settings. The list is made before the run's first change and then
 * stays as it is. No other folder is searched. Any thread may call these.
 */
#pragma once

#include "places/git_repo.h"
#include "protect/match.h"

struct named_paths;

/* No I/O. Both arguments must outlive the result. */
struct named_paths *named_paths_open(const struct config *config, const struct git_repo *repo);
void named_paths_free(struct named_paths *named);

struct protected_match named_paths_match(struct named_paths *named, const char *path, mode_t type);

/* While a config or a folder of links cannot be read, what it names is unknown: a reason that says so, or else NULL. */
const char *named_paths_doubt(struct named_paths *named);
