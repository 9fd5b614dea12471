/*
 * The working trees that submodules name in core.worktree. Git writes to whatever is there, so neither such a tree nor
 * a folder on the way to it may become a link. Git runs hooks from there too, even once the tree's .git has gone. They
 * are looked for only when a link or a hook is at stake. Thread-safe.
 */
#pragma once

#include "workspace/protected_aliases.h"

struct protected_trees;

struct protected_trees *protected_trees_open(const struct git_repo *repo, struct protected_aliases *aliases);
void protected_trees_free(struct protected_trees *trees);

/*
 * Adds to the aliases what the submodules of the repositories above `path` name. Returns 1 if `path` is such a tree or
 * on the way to one, 0 if not, or a negative errno if that is unknown.
 */
int protected_trees_search(struct protected_trees *trees, const char *path);

/* Whether `tree` would be safe from links if the config in `git_folder` named it. */
bool protected_trees_would_find(const char *git_folder, const char *tree);

/* The repositories have changed. */
void protected_trees_forget(struct protected_trees *trees);
