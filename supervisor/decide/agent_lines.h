/*
 * Where a denial line goes when the run is a whole agent: to the model, and not onto the agent's screen. The lines of a
 * session's call that has returned go the same way, since pegg-run has no stderr by then.
 */
#pragma once

#include "decide/decide.h"

/* Whether the line has been dealt with. If not, it is for the user as in any run. */
bool agent_lines_tell(struct decider *decider, const struct caller *caller, const char *line);
