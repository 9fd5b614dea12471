/* Writing the ledger. Any thread may call these, the broker's too. A NULL ledger takes everything and writes nothing.
 */
#pragma once

#include <sys/types.h>

#include "config/config.h"
#include "policy/explain.h"

struct ledger;

/* Creates the file and writes run_started. `*ret` is NULL if `config`, which must outlive it, asks for no ledger. */
int ledger_open(const struct config *config, struct ledger **ret, struct error *error);
const char *ledger_path(const struct ledger *ledger);

struct ledger_decision {
    const char *tool;
    pid_t pid;
    const char *program; /* May be NULL. */
    const char *via;     /* "pipe", "seccomp", or NULL. */
    const struct verdict *verdict;
    const struct explanation *explanation;
    bool routine_probe;
    const struct network_action *request; /* For an HTTP request; else NULL. */
    const char *arguments;                /* For an MCP tool call, as JSON; else NULL. */
};

struct ledger_gate {
    const char *tool;
    const char *question; /* read /srv/data/x.csv */
    bool allowed;
    const char *by;     /* "user", "approver", "judge", "remembered" or "nobody". */
    const char *answer; /* "allow", "allow_all", "reject" or "dismissed". */
    const char *reason;
};

/* Each returns once its line is in the file. A negative errno means that the run must stop. */
int ledger_decision(struct ledger *ledger, const struct ledger_decision *decision);
int ledger_variables_removed(struct ledger *ledger, const struct strlist *names);
int ledger_gate(struct ledger *ledger, const struct ledger_gate *gate);
int ledger_tool_finished(struct ledger *ledger, const char *tool, bool failed, int64_t duration_ms);

/* Writes run_finished; later lines are refused. `signal_number` is 0 unless a signal ended the command. */
int ledger_finish(struct ledger *ledger, int exit_status, int signal_number);
void ledger_free(struct ledger *ledger);
