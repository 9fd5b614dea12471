/* An agent's API keys, and the hosts that they are for. Only the environment and the user's own settings have a say. */
#pragma once

#include "config/config.h"

/* Lends the keys, adds the hosts to any host list, and adds to `arguments` what tells the agent of a gateway. */
int providers_lend(struct config *config, struct strlist *arguments, struct error *error);
