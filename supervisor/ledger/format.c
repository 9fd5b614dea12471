#include "ledger/format.h"

const char *const event_type_names[EVENT_TYPE_COUNT] = {
    [EVENT_RUN_STARTED] = "run_started",     [EVENT_POLICY_DECISION] = "policy_decision",
    [EVENT_GATE_FINISHED] = "gate_finished", [EVENT_TOOL_CALL_FINISHED] = "tool_call_finished",
    [EVENT_RUN_FINISHED] = "run_finished",   [EVENT_VARIABLES_REMOVED] = "variables_removed",
};

const char *const remedy_names[REMEDY_COUNT] = {
    [REMEDY_ALLOW_READ] = "read",     [REMEDY_ALLOW_WRITE] = "write",     [REMEDY_ALLOW_SOCKET] = "socket",
    [REMEDY_ALLOW_DELETE] = "delete", [REMEDY_ALLOW_COMMAND] = "command", [REMEDY_ALLOW_HOST] = "host",
    [REMEDY_ALLOW_RULE] = "rule",     [REMEDY_ALLOW_HTTP] = "http",
};
