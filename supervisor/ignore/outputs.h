/* Well-known dependency folders, build outputs, and the tools that need them. */
#pragma once

#include "resolve/target.h"

/* A dependency's name counts too. */
bool output_is_named(const char *name, bool is_folder);
bool output_is_dependency(const char *folder_name);

/* Whether a folder on the relative `path`, its last component aside, has such a name. */
bool output_folder_holds(const char *path);

/* Whether the file is a compiled program, library or object, going by its first bytes. */
bool output_is_binary(const struct target *target);

/* Whether `name` is that of a build tool or a runtime. */
bool output_is_tool(const char *name);
