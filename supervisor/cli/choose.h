/* Which steps `changes` and `undo` are asked about. */
#pragma once

#include "undo/history.h"

/* What the journal files the current workspace's runs under. */
const char *choose_workspace(const struct config *config);

/* Those of the ID or of --since; with neither, of the newest run that can be undone. */
int choose_steps(const struct config *config, const struct history *history, struct steps *ret, struct error *error);

/* Prints the error. The exit status is 125 for a mistake in the arguments, and otherwise 1. */
int choose_fail(int code, const struct error *error);
