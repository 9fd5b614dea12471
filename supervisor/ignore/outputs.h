/* The tables of ignored names that tools need: dependencies, build outputs and tools' files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define OUTPUT_MAX_PARTS 3

/* What a path is that .gitignore excludes. A run that has one kind in view has those after it too. */
enum ignored_kind {
    IGNORED_PRIVATE, /* Anything else: the user's notes, data and settings. */
    IGNORED_LOADED,  /* A run that has outputs in view sees it in listings, */
    IGNORED_LOG,     /* and may write to this. */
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

static inline enum ignored_kind ignored_kind_later(enum ignored_kind a, enum ignored_kind b)
{
    return a > b ? a : b;
}

/* What the relative `path` is by its last names. A pattern excludes its first `root` bytes, so a row must start in
 * those. */
enum ignored_kind output_kind_of(const char *path, size_t root, bool is_folder);

/* Whether the file at the absolute `path` stays unreadable in a dependency or an output. */
bool output_may_hold_login(const char *path);

/* People keep work of their own in folders with these names too, so each counts only beside one of its build files. */
struct plain_name {
    const char *name;
    enum ignored_kind kind;
    const char *build_files[16];
};

extern const struct plain_name output_plain_names[];
extern const size_t output_plain_name_count;

/* Whether a folder of that name may hold packages. */
bool output_is_dependency(const char *folder_name);

/* The length of the relative `path` up to its first name of a folder that only a package manager fills; or 0. */
size_t output_package_folder_length(const char *path);

/* Whether a folder on the relative `path`, its last component aside, has a dependency's or an output's name. */
bool output_folder_holds(const char *path);
