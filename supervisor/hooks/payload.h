/* What an agent sends to its hook, read into one shape for all of them. No I/O. */
#pragma once

#include "agents/hooks.h"
#include "common/json_scan.h"
#include "common/strlist.h"

enum {
    PAYLOAD_MAX_BYTES = 64 << 20,
    PAYLOAD_MAX_PATHS = 1000,
};

/* Paths are as the model spelled them. */
struct tool_call {
    const struct agent_tool *tool; /* NULL if the call is none of pegg-run's business. */
    bool is_after;
    struct json input; /* In the payload's text. */
    char *cwd;
    char *session_id, *transcript; /* These may be NULL. */

    char *line;
    struct strlist paths;   /* Read, searched or written. */
    struct strlist removed; /* By a patch. */
    struct strlist globs;   /* Without braces. */
    bool no_ignore;
    bool must_exist;
};

#define AUTO_TOOL_CALL AUTO(tool_call_free)

/* Free `ret` whatever the result. */
int payload_read(const struct agent_hooks *hooks, const char *text, size_t length, struct tool_call *ret,
                 struct error *error);
void tool_call_free(struct tool_call *call);

/* Appends the call's parameters as a JSON object, with `line` in the place of its own. */
void payload_add_input(const struct tool_call *call, const char *line, struct buf *out);
