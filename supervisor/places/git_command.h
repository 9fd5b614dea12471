/* What a git process was asked to do, by its command line. A process can rewrite that, so it only stops mistakes. */
#pragma once

#include "common/util.h"
#include "proc/caller.h"

/* The subcommand in a command line, or "". */
const char *git_command_among(const struct strlist *argv);

/* Whether the caller's subcommand is one of `names`. */
bool git_command_in(const struct caller *caller, const char *const names[], size_t count);
#define GIT_COMMAND_IN(caller, names) git_command_in(caller, names, ARRAY_LEN(names))

/* If the caller is a `git add`, adds each part of each path on its command line. */
void git_command_added_names(const struct caller *caller, struct strlist *into);

/* Whether the caller is the `git clean` with which `git stash -u` removes the files that it has saved. */
bool git_command_cleans_for_stash(const struct caller *caller);
