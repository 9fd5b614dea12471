/* An agent's own sandbox cannot start inside a run. Where the user has it read-only, the run is so in its place. */
#pragma once

#include "config/config.h"

/* Also turns that sandbox off in the command's own arguments. */
int own_sandbox_take_over(struct config *config, struct error *error);
