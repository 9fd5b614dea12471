/* The tables of ignored names that tools need: dependencies, build outputs and tools' files. */
#pragma once

#include <stddef.h>

#include "resolve/target.h"

/* What a path is that .gitignore excludes. A run that has one kind in view has those after it too. */
enum ignored_kind {
    IGNORED_PRIVATE, /* Anything else: the user's notes, data and settings. */
    IGNORED_OUTPUT,
    IGNORED_TOOL_SETTING, /* Such as go.work, which the user wrote. */
    IGNORED_TOOL_OUTPUT,  /* Such as a lock file. */
    IGNORED_DEPENDENCY,
    IGNORED_KIND_COUNT,
};

/* Whether a tool can make it again. */
static inline bool ignored_kind_is_built(enum ignored_kind kind)
{
    return kind == IGNORED_OUTPUT || kind == IGNORED_TOOL_OUTPUT || kind == IGNORED_DEPENDENCY;
}

enum ignored_kind output_kind_of_name(const char *name, bool is_folder);
bool output_is_dependency(const char *folder_name);

/* The length of the relative `path` up to its first name of a folder that only a package manager fills; or 0. */
size_t output_package_folder_length(const char *path);

/* Whether a folder on the relative `path`, its last component aside, has such a name. */
bool output_folder_holds(const char *path);

/* Whether the file is a compiled program, library or object, going by its first bytes. */
bool output_is_binary(const struct target *target);
