/* Git folders on disk: how git knows one, and the pointer files that lead to them. Paths are absolute and resolved. */
#pragma once

#include "common/buf.h"

#define GIT_POINTER_MAX_BYTES 8192

/*
 * Whether git could take the first `length` bytes of `path` for a git folder: it is called .git, it has the names that
 * git looks for, or it is where such a folder keeps a linked worktree. In doubt, yes.
 */
bool git_folder_is(const char *path, size_t length);

/* Whether `name` is one of those that git looks for. No I/O. */
bool git_folder_is_sign(const char *name);

/* Whether making `path` would turn the folder that it is in into a git folder. */
bool git_folder_completed_by(const char *path);

/* Whether the relative `path` starts with a name that git gives a meaning to in a bare repository. No I/O. */
bool git_folder_uses_name(const char *path);

/* Whether `path` is a git folder or lies in one, other than in a checkout that a bare repository holds. */
bool git_folder_holds(const char *path);

/*
 * Where the text of a pointer file in `folder` leads, resolved, as a new string; NULL if nowhere. The text must start
 * with `prefix`. The last component need not exist.
 */
char *git_pointer_resolve(const char *folder, const char *text, const char *prefix);

/*
 * Where it leads by its spelling alone; NULL if a ".." follows a name. If that is also where it resolves, only the
 * folders above that place lie on its way.
 */
char *git_pointer_spelled(const char *folder, const char *text, const char *prefix);

/* Reads the pointer file `name` in `folder`. */
int git_pointer_load(const char *folder, const char *name, struct buf *into);

/* git_pointer_resolve() for the pointer file `name` in `folder`. */
char *git_pointer_read(const char *folder, const char *name, const char *prefix);

/* The git folder of the working tree at `top`, as a new string; NULL if `top` has no .git that leads anywhere. */
char *git_folder_of_tree(const char *top);

/* Whether `git_folder` lies in the .git of a folder around `tree`. No I/O. */
bool git_folder_is_around(const char *git_folder, const char *tree);

/* The folder that holds the config, hooks and objects for `git_folder`, as a new string. */
char *git_folder_common(const char *git_folder);
