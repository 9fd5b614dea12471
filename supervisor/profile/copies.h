/* The copies of the user's settings in an agent's state folder. */
#pragma once

#include "agents/profiles.h"
#include "config/config.h"
#include "secrets/agent_settings.h"

/* Writes `place` in the folder `top` as the row says. `stripping` gains the names of the credentials that it lacks. */
int copies_refresh(const struct config *config, const struct import *import, int top, const char *place,
                   struct stripping *stripping, struct error *error);
