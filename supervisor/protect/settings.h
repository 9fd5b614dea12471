/* The names of files that start commands: agents', editors' and shells' settings, and hook managers' files. No I/O. */
#pragma once

#include "protect/match.h"

/* Looks only at `relative`, the end of `path`. */
struct protected_match protected_match_setting(const char *path, const char *relative, mode_t type);

/* Whether the relative path `name` is a folder that can hold a setting, as .vscode is. */
bool protected_holds_settings(const char *name);

/* Whether `relative` is one of a hook manager's files, or lies in one of its folders. */
bool protected_is_hook_managers(const char *relative);

/* Whether a file called `name` is run if it lies in a folder of hooks. */
bool protected_is_hook_name(const char *name);
