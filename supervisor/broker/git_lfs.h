/*
 * git-lfs installs its hooks when it first meets a repository, and goes on if it cannot. A push then uploads no
 * objects, and succeeds. So those hooks are installed, with our text: what the caller writes is thrown away.
 */
#pragma once

#include "broker/request.h"

/* Whether opening `target` for writing is the system's git-lfs installing one of its hooks in a git folder. */
bool git_lfs_installs_hook(struct request *request, const struct target *target);

/* Has `open_file` decide on and make the hook for us, and returns a descriptor that leads nowhere. */
int git_lfs_open_hook(struct request *request, struct resolved *file,
                      int (*open_file)(struct request *request, struct resolved *file));

/* Whether a refused request was for a hook, from git-lfs or a program that git started. Git would not tell. */
bool git_lfs_lost_hook(const struct request *request);
