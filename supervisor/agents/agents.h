/* The coding agents that pegg-run knows, as data. */
#pragma once

#include <stddef.h>

#include "agents/hooks.h"
#include "agents/profiles.h"

struct coding_agent {
    const char *name;  /* Of its program, its profile and the operand of `setup`. */
    const char *title; /* As its makers write it. */
    const struct agent_profile *profile;
    const struct agent_hooks *hooks;
};

extern const struct coding_agent coding_agents[];
extern const size_t coding_agent_count;

/* NULL if there is none. */
const struct coding_agent *coding_agent_named(const char *name);
