/* The agent's own file tools. The agent makes the call itself, so these checks stop mistakes only. */
#pragma once

#include "hooks/owner.h"
#include "hooks/payload.h"

/* Before the tool runs: decides on each path, and has the journal keep what a change could lose. */
int files_before(const struct owner *owner, const struct tool_call *call, struct buf *reply, struct error *error);

/* After it has run: records what it left. */
int files_after(const struct owner *owner, const struct tool_call *call, struct error *error);
