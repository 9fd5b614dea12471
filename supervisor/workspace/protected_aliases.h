/*
 * Paths that are protected under another name: where a protected symbolic link leads, and the hooks folders and
 * included files that git's config names. They are found from each folder above a path that changes, and from the
 * top of the workspace, once. Thread-safe.
 */
#pragma once

#include <sys/types.h>

#include "workspace/git_repo.h"

struct protected_aliases;

struct protected_aliases *protected_aliases_open(const struct config *config, const struct git_repo *repo);
void protected_aliases_free(struct protected_aliases *aliases);

/*
 * The length of the protected start of `path`, or 0. `type` is the S_IFMT bits of what is or will be there. All of a
 * folder is protected while its hooks, settings or config cannot be read.
 */
size_t protected_aliases_match(struct protected_aliases *aliases, const char *path, mode_t type);

/* Adds what is found from `folder`, whatever changes. Returns whether all of it could be looked at. */
bool protected_aliases_search(struct protected_aliases *aliases, const char *folder);

/* The same for `git_folder`, with `tree` for its checkout. */
bool protected_aliases_search_tree(struct protected_aliases *aliases, const char *git_folder, const char *tree);

/* Whether a file called `name` would be run, or say what is, if it lay where git's config points. No I/O. */
bool protected_aliases_is_hook_name(const char *name);

/* `folder` is about to be made, so there is nothing to find in it. */
void protected_aliases_skip(struct protected_aliases *aliases, const char *folder);

/* The repositories have changed, so each folder is to be searched again. */
void protected_aliases_forget(struct protected_aliases *aliases);

/*
 * Whether making `name`, a .git or the name that completes a git folder, would turn something that is there already
 * into a hook. `pointer` is its text if it is a .git file, else NULL. What its folder is to hold lies in `content`.
 */
bool protected_aliases_would_adopt(const struct protected_aliases *aliases, const char *name, const char *pointer,
                                   const char *content);
