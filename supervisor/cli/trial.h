/* What `doctor` really runs, each in a workspace of its own. */
#pragma once

#include "agents/agents.h"
#include "common/util.h"
#include "proc/parts.h"

struct trial {
    bool was_killed_by_filter; /* Any system call that is tried may end the process. */
    bool temp_is_noexec;
};

/* A run with a home folder of its own, so that the user's config has no say. Fails with what the run said. */
int trial_run(const struct parts *parts, struct trial *ret, struct error *error);

/* Starts the agent's hook as the agent would, with the user's config. It must allow one read, and refuse `secret`. */
int trial_hook(const struct coding_agent *agent, const char *secret, struct error *error);
