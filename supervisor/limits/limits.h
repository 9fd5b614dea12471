/* --max-memory and --max-processes: a thread that looks at the run's processes, and kills them all past a limit. */
#pragma once

#include "config/config.h"

/*
 * Starts the thread, unless `config` has no limit. Call from outside the broker's domain. Past a limit, `on_passed` is
 * called with its option's name before anything is killed, and must not wait.
 */
int limits_watch(const struct config *config, void (*on_passed)(void *context, const char *option), void *context);

/* If a limit was passed, prints the line that names it, once. */
void limits_tell(void);
