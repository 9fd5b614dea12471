/* A project's settings and instructions for the agent that the run is. Git often ignores them, and the agent needs
 * them. */
#pragma once

#include "config/config.h"
#include "ignore/stack.h"
#include "resolve/target.h"

/*
 * With a `status`, each also asks that .gitignore excludes the file by those names: in an ignored folder of another
 * name, it stays hidden with the rest.
 */
bool agent_names_instructions(const struct config *config, const struct target *target,
                              const struct ignore_status *status);
bool agent_names_settings(const struct config *config, const struct target *target, const struct ignore_status *status);

/* Whether the agent tries this path by itself, and goes on without it. */
bool agent_names_probe(const struct config *config, enum file_op op, const char *path);
