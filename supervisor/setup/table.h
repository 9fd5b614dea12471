/* Where each coding agent keeps its user settings. What is written there comes from hooks/settings.h. */
#pragma once

#include "agents/agents.h"
#include "setup/entry.h"

#define AGENT_MAX_FILES 3
#define AGENT_MAX_SWITCHES 2

enum file_role {
    HOLDS_HOOKS = 1 << 0, /* And the shell. Of several, the last that exists wins, and the first is made. */
    HOLDS_SERVERS = 1 << 1,
    HOLDS_TRUST = 1 << 2,
};

struct agent_file {
    const char *name;
    enum file_role roles;
    enum json_extra takes; /* With any other, the agent cannot read the file. */
    bool is_in_home;       /* In place of the folder, unless the variable is set. */
    bool is_locked;        /* The agent rewrites it all the time, holding NAME.lock. */
};

/* With this value, or with the hook's command in this list, the agent's calls do not reach a sandbox. */
struct off_switch {
    const char *path[3];
    const char *value; /* NULL for a list. */
    enum file_role in;
    const char *harm; /* What it does, and the cure. NULL if it just turns the hook off. */
};

struct agent_setup {
    const char *agent;
    const char *variable; /* Moves the folder of settings. */
    const char *below_variable;
    const char *below_home;
    struct agent_file files[AGENT_MAX_FILES];
    const char *shell[3];     /* The setting that names pegg-run's shell. */
    const char *own_shell[3]; /* Where the user's own value of that goes meanwhile. */
    const char *flag[3];      /* A setting that must be true. */
    const char *on_failure;   /* Of the hook before a call, where the agent has that. */
    struct off_switch switches[AGENT_MAX_SWITCHES];
    struct {
        const char *key;
        const char *projects;  /* Each member of this has servers too. */
        const char *variables; /* Names and values. */
        const char *inherited; /* A list of names. */
        const char *elsewhere; /* Those that setup does not see, for the user. */
    } servers;
};

const struct agent_setup *agent_setup_of(const struct coding_agent *agent);
