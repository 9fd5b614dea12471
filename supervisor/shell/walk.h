/* A walk over every command that an exec or a line is seen to hold: through launchers, nested shells and $(...). */
#pragma once

#include "shell/action.h"
#include "shell/launch.h"
#include "shell/line.h"

struct invocation {
    const char *path;                   /* The program as it is spelled; "" for a command with no words. */
    const char *name;                   /* Its base name. */
    const char *const *arguments;       /* After argv[0], ending in NULL. */
    const char *cwd;                    /* NULL where it cannot be told. */
    const struct shell_command *syntax; /* NULL for an exec, whose words no shell will expand. */
    struct launch launch;               /* What it starts, which is visited next. */
    bool runs_download;                 /* It runs, as shell commands, what a downloader writes. */
};

/* Returns 0 to go on, or a positive value to end the walk with. */
typedef int command_visitor(const struct invocation *invocation, void *context);

/* `home` is what ~ stands for. Returns 0, a visitor's value, or -E2BIG if lines and launchers are nested past
 * SHELL_NESTING_LIMIT. */
int walk_commands(const struct shell_action *shell, const char *home, command_visitor *visit, void *context);

/* The name that an exec's program goes by, and its arguments after argv[0]. */
const char *exec_name(const struct shell_action *shell);
const char *const *exec_arguments(const struct shell_action *shell);

/* `first` and `rest` joined by spaces, as a new string. */
char *words_join(const char *first, const char *const *rest);

/* The absolute path that `word` spells, as a new string; NULL if that depends on something unknown. */
char *invocation_path(const struct invocation *invocation, const char *word);
