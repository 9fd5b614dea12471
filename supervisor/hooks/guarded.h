/*
 * What an agent loads outside the sandbox at its next start: its settings, its plugins and its hooks' scripts. They may
 * lie in the project, as in a repository of dotfiles.
 */
#pragma once

#include "config/config.h"
#include "config/link_memo.h"

struct guarding {
    struct config *config;
    struct link_memo links;
};

/* Keeps the run from changing `path`, the links that lead to it, and the scripts that its hooks name. Unless it
 * `is_own`, that is of the run's agent, only what lies in the workspace counts. */
void guarded_add(struct guarding *guarding, const char *path, bool is_own);
