/* Keeps the journal within its age and size. */
#pragma once

#include "config/config.h"

/*
 * Counts a step of `bytes` that has just ended, and only if a limit has been passed looks at the others. Those whose
 * names start with `spared` stay whatever their size.
 */
void tidy_add(const struct config *config, uint64_t bytes, const char *spared);
