/* A rewritten line leaves Codex's sandbox and passes its rules by, so pegg-run applies both in Codex's place. */
#pragma once

#include "hooks/call.h"
#include "hooks/payload.h"

/* What Codex's sandbox mode for this turn forbids, by its transcript, which may be NULL. In doubt, everything. */
struct restraints codex_restraints(const char *transcript);

/* Adds the command that runs `line`. */
void codex_add_shell(const struct owner *owner, const char *line, struct strlist *command);

/* Fails if one of the user's or the project's rules forbids, or asks about, a command in the call's line. */
int codex_check_rules(const struct owner *owner, const struct tool_call *call, struct error *error);
