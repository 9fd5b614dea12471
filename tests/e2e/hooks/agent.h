/*
 * The test's own process plays the agent, with what Claude Code 2.1.358, Codex 0.177.4, Gemini CLI 0.72.0 and opencode
 * 1.19.5 were seen to send and to run.
 */
#pragma once

#include "tests/support/run.h"

#define SECRET "canary-in-dotenv"
#define SESSION_ID "72f84c18-4a07-48a2-838d-a3a2a7a475e1"

enum played {
    CLAUDE,
    CODEX,
    GEMINI,
    OPENCODE,
    PLAYED_COUNT,
};

/* A repository with a.txt, sub/b.txt and an ignored .env, which the agent has started in. A test has only one. */
struct world *agent_world(void);

/* Sets Codex's sandbox for the calls to come, as a JSON object. At first it has network and writes. */
void codex_set_sandbox(const struct world *world, const char *sandbox);

struct hook_call {
    const char *tool, *input;
    bool is_after;
    const char *folder; /* The payload's cwd, in place of the workspace. */
};

#define HOOK(world, agent, name, ...) \
    agent_hook(world, agent, &(struct hook_call){ .tool = name, .input = __VA_ARGS__ })
struct run *agent_hook(const struct world *world, enum played agent, const struct hook_call *call);

/* The hook's answer to a shell line, and the line that it puts in its place. */
struct run *agent_shell_hook(const struct world *world, enum played agent, const char *line, const char *folder);
const char *rewritten_line(const struct run *hook);

/* What Claude Code gives its prefix for `command`. The folder goes to @root@/claude-1f3a-cwd. */
const char *claude_wrapped(const struct world *world, const char *command);

/* The whole way of a model's command. `folder` may be NULL. Returns the hook's run if that refuses. */
struct run *agent_shell(const struct world *world, enum played agent, const char *line, const char *folder);

/* Both hooks around `change`, a shell line that stands for what the tool does. */
void agent_edit(const struct world *world, enum played agent, const char *tool, const char *input, const char *change);
