/* Well-known dependency folders, build outputs, and the tools that need them. */
#pragma once

#include <stddef.h>

#include "resolve/target.h"

/* A dependency's name counts too. */
bool output_is_named(const char *name, bool is_folder);
bool output_is_dependency(const char *folder_name);

/* The length of the relative `path` up to its first name of a folder that only a package manager fills; or 0. */
size_t output_package_folder_length(const char *path);

/* Whether a folder on the relative `path`, its last component aside, has such a name. */
bool output_folder_holds(const char *path);

/* Whether the file is a compiled program, library or object, going by its first bytes. */
bool output_is_binary(const struct target *target);

/* Whether `name` is that of a build tool or a runtime. */
bool output_is_tool(const char *name);
