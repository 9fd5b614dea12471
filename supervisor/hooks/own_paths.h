/* An agent's own files, as agents/hooks.h lists them. `session_id` is the agent's, and may be NULL. */
#pragma once

#include "config/config.h"
#include "hooks/owner.h"

/* Adds the options that open to a shell command those that it may use. */
void own_paths_add_options(const struct owner *owner, const char *session_id, struct strlist *options);

/* Keeps the run from changing any agent's settings where they lie in the project, as in a repository of dotfiles. */
void own_paths_guard_settings(const struct owner *owner, struct config *config);

struct own_use {
    const char *spelled, *resolved; /* Both are absolute. */
    bool changes;
};

/* Whether one of the agent's file tools may do this with no verdict. */
bool own_paths_allow(const struct owner *owner, const char *session_id, const struct own_use *use);
