/* The settings that send an agent's calls to pegg-run: its hooks, its shell, and a file that is all pegg-run's. */
#pragma once

#include "setup/setup.h"

/* Each queues what is missing or out of date, and so also tells what is wrong. */
int setup_hooks_add(struct setup *setup);
int setup_hooks_remove(struct setup *setup);

/* Whether the settings hold a hook or a shell of any pegg-run. */
bool setup_hooks_found(struct setup *setup);
