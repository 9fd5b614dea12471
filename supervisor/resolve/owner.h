/* Whether a resolved object is the filesystem's, the run's or an outside process's. */
#pragma once

#include "proc/caller.h"
#include "resolve/target.h"

/* The process whose /proc entry holds `path`, or 0. */
pid_t owner_proc_entry(const char *path);
bool owner_is_sandboxed(const struct caller *caller, pid_t pid);

/* Needs the target's `fd`, `st` and `path`. */
enum target_owner owner_of(const struct caller *caller, const struct target *target);
