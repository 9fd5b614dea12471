/*
 * git-lfs installs its hooks when it first meets a repository, and goes on if it cannot. A push then uploads no
 * objects, and succeeds. So those hooks are installed, with our text: what git-lfs writes is thrown away.
 */
#pragma once

#include "common/util.h"
#include "resolve/target.h"

/* Whether `target` is one of those hooks in a git folder, and is missing or has our text. */
bool lfs_hook_fits(const struct target *target);

/* The text for the hook called `name`, as a new string. */
char *lfs_hook_text(const char *name);
