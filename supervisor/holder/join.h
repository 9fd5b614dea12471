/* Joining a session, which the first call starts. */
#pragma once

#include "config/config.h"

/*
 * Makes this process a call of `config->session`, until it exits: session/link.h then leads to the holder. Call before
 * there are threads. -ESTALE if another call has just started the session in another workspace: load the config again.
 */
int holder_join(const struct config *config, struct error *error);
