/*
 * What pegg-run and pegg-judge say to each other. The judge's stdin is one line of JSON, then the history file's bytes:
 *
 *     {"version", "deadline_ms", "threshold", "engines": [{"protocol", "url", "model", "key", "headers"}],
 *    "secrets", "call"}
 *
 * The deadline is on CLOCK_MONOTONIC, and `call` is the question as the approver gets it. The judge's stdout is one of
 * the three verdicts below and then the reason.
 */
#pragma once

#include <stddef.h>

#define JUDGE_WIRE_VERSION 1
#define JUDGE_MAX_ENGINES 2 /* The decision model, then the chat judge. */
#define JUDGE_MAX_HISTORY ((size_t)64 << 20)

#define JUDGE_ALLOW "allow\n"
#define JUDGE_DENY "deny\n"
#define JUDGE_FAILED "failed\n"

enum protocol {
    PROTOCOL_DECISION,
    PROTOCOL_OPENAI,
    PROTOCOL_CLAUDE,
    PROTOCOL_COUNT,
};

static const char *const judge_protocol_names[PROTOCOL_COUNT] = {
    [PROTOCOL_DECISION] = "decision",
    [PROTOCOL_OPENAI] = "openai",
    [PROTOCOL_CLAUDE] = "claude",
};
