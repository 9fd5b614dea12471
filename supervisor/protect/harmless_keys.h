/* The git settings that cannot make git run a command or read another config. Pure. */
#pragma once

#include "git/config.h"

/* core.worktree is not among them: whether it is harmless depends on the disk. */
bool git_setting_is_harmless(const struct git_setting *setting);

/* Whether `name` is a merge strategy that is built into git; any other is the name of a program. */
bool git_strategy_is_built_in(const char *name);
