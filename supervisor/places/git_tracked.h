/* The indexes of the repositories that a run touches, read on first use and again when they change. Thread-safe. */
#pragma once

#include <stdint.h>

#include "resolve/target.h"

struct git_tracked;

/* No repository is looked for above `ceiling`, for paths that lie in it. It may be NULL, and must outlive the result.
 */
struct git_tracked *git_tracked_open(const char *ceiling);
void git_tracked_free(struct git_tracked *tracked);

/* These three are described in git_repo.h. */
bool git_tracked_has_file(struct git_tracked *tracked, const char *path);
bool git_tracked_has_folder(struct git_tracked *tracked, const char *path);
bool git_tracked_has_content(struct git_tracked *tracked, const struct target *target);

/* Git takes a working tree apart in any order: keeps using the index of the one at `top` once its .git has gone. */
void git_tracked_keep_tree(struct git_tracked *tracked, const char *top);

/* Tells `visit` the name of each entry in the index of `git_folder`, as far as that can be read. */
void git_tracked_visit(char *git_folder, void (*visit)(const char *name, bool is_submodule, void *context),
                       void *context);

/* git_index_digest() if `path` is the index of a git folder, and otherwise 0. */
uint64_t git_tracked_digest(const char *path);
