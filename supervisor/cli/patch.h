/* What some steps changed, as a patch in git's format. */
#pragma once

#include "ledger/summary.h"
#include "undo/history.h"

/* Prints the user's files under the steps' workspace. On a terminal the text is escaped, and binary files are named. */
int patch_print(const struct config *config, const struct history *history, const struct steps *steps,
                struct screen_shape shape, struct error *error);
