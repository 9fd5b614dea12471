/* The gate: who answers an `ask`, and what was answered before. Any thread may call it, the broker's too. */
#pragma once

#include "config/config.h"
#include "ledger/ledger.h"
#include "terminal/terminal.h"

struct gate;
struct ruling;
struct subject;

struct question {
    const struct action *action;
    const struct verdict *verdict; /* DECISION_ASK. */
    const struct explanation *explanation;
    const char *program; /* Who asks; NULL for the call itself. */
    pid_t pid;
    uint64_t held_call; /* For an MCP tool call: the proxy's ticket for it. */
};

/* The zero value denies. */
struct answer {
    bool allowed;
    bool nobody;       /* There was nobody to ask. */
    bool judge_failed; /* With `nobody`: the reason says how, which the user needs to know. */
    char reason[256];  /* "previously rejected: user rejected the tool call" */
};

/*
 * Call before the sandbox starts. Loads no library, and touches no file but the one given with --history. `terminal`
 * and `ledger` may be NULL.
 */
struct gate *gate_new(const struct config *config, struct terminal *terminal, struct ledger *ledger);
void gate_free(struct gate *gate);

/* An MCP server's client, which is asked in the place of the terminal. */
struct gate_client {
    /* OUTCOME_NONE if it cannot be asked now. */
    struct ruling (*ask)(void *context, const struct question *question, const struct subject *subject);
    void (*cancel)(void *context);
    void *context;
};

/* Call before any question is put. */
void gate_set_client(struct gate *gate, struct gate_client client);

/* Whether this run has already had its answer to `question`. Never blocks. */
bool gate_recall(struct gate *gate, const struct question *question, struct answer *ret);

/*
 * Gets the answer, waiting as long as it takes, and writes it to the ledger. Afterwards gate_recall() knows it, unless
 * nobody could be asked. Threads that put the same question share one answer. A negative errno means that the ledger
 * could not be written.
 */
int gate_ask(struct gate *gate, const struct question *question, struct answer *ret);

/* Denies what is pending and all that comes later, and ends any judge or approver before it returns. */
void gate_cancel(struct gate *gate);
