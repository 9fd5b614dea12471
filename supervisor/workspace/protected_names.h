/* Which paths are protected for their names, and for their place in a git folder. Paths are absolute and resolved. */
#pragma once

#include <sys/types.h>

#include "common/util.h"

enum protected_kind {
    PROTECTED_NOT,
    PROTECTED_FIXED,          /* Whatever it holds. */
    PROTECTED_NEW_GIT_FOLDER, /* The name that would make a git folder of one that already has a config. */
    PROTECTED_GIT_SYMLINK,    /* In a git folder, where git would write a log or a message through it. */
    PROTECTED_GIT_TREE_LINK,  /* In the place of a submodule's working tree, or on the way to it. */
    /* The rest are git's, and may take inert content. */
    PROTECTED_GIT_CONFIG,
    PROTECTED_GIT_FILE, /* A .git that is a file. */
    PROTECTED_GIT_BACK_LINK,
    PROTECTED_GIT_COMMON_LINK,
    PROTECTED_GIT_ALTERNATES,
    PROTECTED_GIT_TODO,
    PROTECTED_GIT_STRATEGY,
};

static inline bool protected_takes_inert(enum protected_kind kind)
{
    return kind >= PROTECTED_GIT_CONFIG;
}

struct protected_match {
    enum protected_kind kind;
    size_t root_length;       /* The path up to the protected name: a grant at or below that names it. */
    size_t git_folder_length; /* The path up to its git folder, or 0. */
    bool is_hook_managers;
};

/* A setting that starts commands: `name`, which may be a folder, in any folder or else in one called `folder`. */
struct protected_setting {
    const char *folder;
    const char *name;
};

extern const struct protected_setting protected_settings[];
extern const size_t protected_setting_count;

/* Looks only at `relative`, the end of `path`. `type` is the S_IFMT bits of what is or will be there. No I/O. */
struct protected_match protected_match_setting(const char *path, const char *relative, mode_t type);

/* Whether the first component of `name` is a folder of installed packages, whose settings are not protected. */
bool protected_is_package_folder(const char *name);

/* Whether `path`, which may be a link's text, names such a folder, a cache, or a tool's folder of links into those. */
bool protected_passes_packages(const char *path);

/* Looks at the disk only for a symbolic link, or a path with one of git's names in it. */
struct protected_match protected_match_git(const char *path, const char *relative, mode_t type);

/* What it would be to make `path`, if that turns its folder into a git folder. */
enum protected_kind protected_match_new_git_folder(const char *path);
