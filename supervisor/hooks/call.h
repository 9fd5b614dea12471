/* One call of an agent that is set up: its config, and its run. */
#pragma once

#include "config/config.h"
#include "hooks/owner.h"

enum call_kind {
    CALL_READS, /* A file tool that only reads starts no session. */
    CALL_WRITES,
    CALL_RUNS,
};

/* What an agent's own settings forbid a command. */
struct restraints {
    bool is_read_only;
    bool has_no_network; /* But for the hosts that the user has listed. */
};

struct shell_call {
    const char *line;       /* The model's command: what is decided on and shown. */
    struct strlist command; /* What runs it. */
    struct strlist options;
    const char *session_id; /* May be NULL. */
    struct restraints restraints;
    int kept_fd; /* A descriptor for the command, or 0. */
};

/* Loads the config for the folder where the agent started and for its session, with what `shell` adds unless NULL. */
int call_load(const struct owner *owner, enum call_kind kind, const struct shell_call *shell, struct config *ret,
              struct error *error);

/* Returns only if the command cannot start, with the exit status, once the cause has been printed. */
int call_run(const struct owner *owner, struct shell_call *call);

/* Adds `SHELL -c LINE`, where `shell` is used if it is the path of bash or zsh. It may be NULL. */
void call_add_shell(struct strlist *command, const char *shell, const char *line);
