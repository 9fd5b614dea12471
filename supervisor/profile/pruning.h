/* The state folders of workspaces that are gone. Beside each, out of its runs' reach, a file names its workspace. */
#pragma once

#include "config/config.h"

/* Notes that this run's state folder is in use. The first time, it also removes those that are long abandoned. */
void pruning_note_use(const struct config *config);
