/*
 * The working trees that submodules name in core.worktree. Git writes to whatever is there, so neither such a tree nor
 * a folder on the way to it may become a link. They are looked for only when a link is at stake. Thread-safe.
 */
#pragma once

#include "workspace/git_repo.h"

struct protected_trees;

struct protected_trees *protected_trees_open(const struct git_repo *repo);
void protected_trees_free(struct protected_trees *trees);

/* Whether `path` is such a tree or on the way to one. In doubt, yes. */
bool protected_trees_match(struct protected_trees *trees, const char *path);

/* Whether `tree` would be safe from links if the config in `git_folder` named it. */
bool protected_trees_would_find(const struct git_repo *repo, const char *git_folder, const char *tree);

/* The repositories have changed. */
void protected_trees_forget(struct protected_trees *trees);
