/* Plan mode's guard: the commands that only inspect. */
#pragma once

#include "shell/action.h"

/* Whether every command in an exec or a line is on the list, with no option or redirection that writes or runs more. */
bool is_read_only(const struct shell_action *shell, const char *home);

/* Whether the list has a program of this name, with whatever arguments. */
bool is_read_only_name(const char *name);
