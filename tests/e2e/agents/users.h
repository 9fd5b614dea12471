/* How someone who has never heard of pegg-run has each coding agent installed and set up. */
#pragma once

#include "tests/support/run.h"

#define API_KEY "sk-canary-key-0123456789abcdefghij"

enum agent_id {
    CLAUDE = 1 << 0,
    CODEX = 1 << 1,
    GEMINI = 1 << 2,
    OPENCODE = 1 << 3,
};

struct home_file {
    const char *name;
    const char *text;
};

struct agent {
    enum agent_id id;
    const char *name;
    const char *packages;     /* The node_modules folder that holds it and the filesystem MCP server. */
    const char *program;      /* A glob in that folder. No install script has run, so `.bin` may hold a stand-in. */
    const char *node;         /* The folder of a Node that it needs, or NULL for the system's. */
    const char *key_variable; /* NAME=VALUE. */
    const char *headless;     /* The line that starts it so that it asks nothing. */
    const char *full_screen;  /* The same on a terminal, and what it shows at the top, if that is tested. */
    const char *banner;
    struct home_file files[4]; /* With the MCP server `files`, and a rule that denies the command `truncate`. */
    const char *refusal;       /* What it says when that rule holds. */
    const char *exit_code;     /* What it puts before a command's exit code, or NULL if it tells none. */
};

extern const struct agent claude, codex, gemini, opencode;
