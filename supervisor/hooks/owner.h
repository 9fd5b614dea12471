/*
 * The agent's process, which owns the session; and the notes that one hook leaves for the next, which lie in
 * ~/.pegg/state/v1/agents-1/PID-START, where no run can reach them.
 */
#pragma once

#include <sys/types.h>

#include "agents/agents.h"
#include "agents/hooks.h"
#include "common/strlist.h"

struct owner {
    const struct coding_agent *agent;
    pid_t pid;
    uint64_t started;
    char *notes;
    char *folder; /* Where the agent started. */
};

#define AUTO_OWNER AUTO(owner_free)

/* Finds the nearest process above this one that is no shell. `folder` may be NULL. Free `ret` whatever the result. */
int owner_find(const struct coding_agent *agent, const char *folder, struct owner *ret, struct error *error);
void owner_free(struct owner *owner);

/* Where the agent's /proc entry `name` leads, as a new string; or NULL. */
char *owner_link(const struct owner *owner, const char *name);

/* A note is a list of strings. */
int owner_write_note(const struct owner *owner, const char *name, const struct strlist *note, struct error *error);
int owner_read_note(const struct owner *owner, const char *name, struct strlist *ret);
int owner_remove_note(const struct owner *owner, const char *name);
