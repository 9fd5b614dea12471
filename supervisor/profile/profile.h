/* A built-in profile, which puts a whole coding agent in the sandbox. Each function does nothing for any other run. */
#pragma once

#include "config/config.h"

struct lent;

/* Completes the config: the state folder's name, grants, credentials, hosts and the agent's arguments. */
int profile_configure(struct config *config, struct error *error);

/* Adds the command with the agent's arguments in it. */
void profile_command(const struct config *config, struct strlist *into);

/* Makes the state folder, and brings it up to date. Call before the run's places are opened. */
int profile_prepare(const struct config *config, const struct lent *lent, struct error *error);

/* Adds the variables, as NAME=VALUE, that send the agent to its state folder and to `temp`. */
void profile_variables(const struct config *config, const char *temp, struct strlist *into);
