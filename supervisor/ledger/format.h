/* What the ledger's writer and its reader agree on. docs/ledger.md has the fields. */
#pragma once

#include "policy/explain.h"

#define LEDGER_VERSION 1
#define LEDGER_LINE_START "{\"eventId\":"
#define LEDGER_FOLDER "logs" /* Under ~/.pegg. */
#define LEDGER_SUFFIX ".jsonl"

enum event_type {
    EVENT_RUN_STARTED,
    EVENT_VARIABLES_REMOVED,
    EVENT_POLICY_DECISION,
    EVENT_GATE_FINISHED,
    EVENT_TOOL_CALL_FINISHED,
    EVENT_RUN_FINISHED,
    EVENT_TYPE_COUNT,
};

extern const char *const event_type_names[EVENT_TYPE_COUNT];

/* NULL for REMEDY_NONE. */
extern const char *const remedy_names[REMEDY_COUNT];
