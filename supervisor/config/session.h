/* --session, PEGG_SESSION and --session-owner. */
#pragma once

#include "config/loader.h"

int loader_set_session_owner(struct loader *loader, const struct given *given);

/* As roots_find_workspace(), but a session that is alive has its own. Settles the config's `session` too. */
int loader_find_workspace(struct loader *loader, const char *option, bool may_lack);
