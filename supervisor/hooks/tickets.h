/*
 * For an agent with no shell link. Its hook keeps the model's line under a random name, the ticket, and has the agent
 * run `pegg-run hook AGENT TICKET`. So the rule that allows that command allows nothing when the hook has not run.
 */
#pragma once

#include "hooks/owner.h"
#include "hooks/payload.h"

/* Appends the answer to the agent. */
int ticket_issue(const struct owner *owner, const struct tool_call *call, struct buf *reply, struct error *error);

/* Runs the line, once. Returns the exit status if it cannot start. */
int ticket_run(const struct coding_agent *agent, const char *ticket);
