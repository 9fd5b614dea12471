/* What is protected for its place in a git folder: hooks, config, pointers and links. */
#pragma once

#include "protect/match.h"

/* Looks at the disk only for a symbolic link, or a path with one of git's names in `relative`, the end of `path`. */
struct protected_match protected_match_git(const char *path, const char *relative, mode_t type);

/* What it would be to make `path`, if that turns its folder into a git folder. */
enum protected_kind protected_match_new_git_folder(const char *path);
