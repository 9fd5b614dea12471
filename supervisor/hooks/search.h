/* An agent's search tool reads a whole folder by itself, so pegg-run first looks for what it must not read. */
#pragma once

#include "decide/decide.h"
#include "hooks/payload.h"

/*
 * If a search of `folder` would read files that a command could not, appends to `reply` the parameter that leaves them
 * out, as a JSON object. Where there is no such parameter it fails, naming one.
 */
int search_check(struct decider *decider, const struct tool_call *call, const struct target *folder, struct buf *reply,
                 struct error *error);
