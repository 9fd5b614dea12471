/* pegg-run under the name of a link, which an agent takes for its shell or puts before each line. */
#pragma once

#include "agents/agents.h"

/* The agent whose link `called` names, or NULL. */
const struct coding_agent *link_agent(const char *called);

/* `argv` holds the arguments after the link's name. Returns the exit status. */
int link_run(const struct coding_agent *agent, char *const argv[]);
