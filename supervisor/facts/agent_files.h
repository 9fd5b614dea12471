/* Reading a project's settings for the agent that the run is, without their credentials. */
#pragma once

#include "facts/hidden.h"

/* As content_copy(): 1 with the text that is read in their place, 0 if there is none. */
int agent_files_copy(struct workspace *workspace, const struct target *target, struct buf *out);

/* Whether they are settings that only .gitignore hides, which are then read through that copy. */
bool agent_files_are_hidden_settings(struct workspace *workspace, const struct target *target);
