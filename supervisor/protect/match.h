/* Why a path is protected. Paths in this folder are absolute and resolved, and a `type` is the S_IFMT bits of a mode.
 */
#pragma once

#include <sys/stat.h>

#include "common/util.h"

enum protected_kind {
    PROTECTED_NOT,
    PROTECTED_FIXED,          /* Whatever it holds. */
    PROTECTED_SETTING,        /* A new checkout may have it as the workspace does. */
    PROTECTED_NEW_GIT_FOLDER, /* The name that would make a git folder of one that already has a config. */
    PROTECTED_GIT_SYMLINK,    /* In a git folder, where git would write a log or a message through it. */
    /* The rest are git's, and may take harmless content. */
    PROTECTED_GIT_CONFIG,
    PROTECTED_GIT_FILE, /* A .git that is a file. */
    PROTECTED_GIT_BACK_LINK,
    PROTECTED_GIT_COMMON_LINK,
    PROTECTED_GIT_ALTERNATES,
    PROTECTED_GIT_TODO,
    PROTECTED_GIT_STRATEGY,
};

static inline bool protected_takes_harmless(enum protected_kind kind)
{
    return kind >= PROTECTED_GIT_CONFIG;
}

struct protected_match {
    enum protected_kind kind;
    size_t root_length;       /* The path up to the protected name: a grant at or below that names it. */
    size_t git_folder_length; /* The path up to its git folder, or 0. */
    const char *reason;       /* What follows "it" in a denial, or NULL: "is where the link .envrc leads". */
};
