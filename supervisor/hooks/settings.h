/* The texts that `pegg-run setup` puts in an agent's settings. Each is a new string. */
#pragma once

#include <stdbool.h>

#include "agents/agents.h"
#include "agents/hooks.h"

/* These hold the user's own shell prefix for Claude Code, and own shell for opencode, whose places ours take. */
#define OWN_PREFIX_VARIABLE "PEGG_OWN_SHELL_PREFIX"
#define OWN_SHELL_VARIABLE "PEGG_OWN_SHELL"

/* More follows in the line, so without this bash would fork. */
#define GEMINI_LINE_START "exec "

/* `pegg-run hook AGENT`, by its whole path, as shell words. */
char *hooks_words(const struct coding_agent *agent);

/* The line for both events. Any failure becomes the status that blocks the call. */
char *hooks_command(const struct coding_agent *agent);

/* A regular expression for the names of the tools that the event is needed for. */
char *hooks_matcher(const struct coding_agent *agent, bool is_after);

/* The path of the agent's `shell_link`, or NULL. */
char *hooks_shell(const struct coding_agent *agent);

/* The content of the agent's `own_file`, or NULL. `own_shell` may be NULL. */
char *hooks_own_file(const struct coding_agent *agent, const char *own_shell);

/* The payload with which the agent, in `folder`, would ask to read `path`. */
char *hooks_sample(const struct coding_agent *agent, const char *folder, const char *path);
