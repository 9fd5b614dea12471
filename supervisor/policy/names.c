/* The names that users read and write. */
#include "policy/explain.h"

const char *const action_kind_names[ACTION_KIND_COUNT] = {
    [ACTION_UNKNOWN] = "unknown",     [ACTION_READ_FILE] = "read_file",     [ACTION_WRITE_FILE] = "write_file",
    [ACTION_EDIT_FILE] = "edit_file", [ACTION_DELETE_FILE] = "delete_file", [ACTION_SHELL] = "shell",
    [ACTION_NETWORK] = "network",     [ACTION_MCP_TOOL] = "mcp_tool",       [ACTION_PLUGIN_TOOL] = "plugin_tool",
};

const char *const policy_mode_names[MODE_COUNT] = {
    [MODE_DEFAULT] = "default", [MODE_PLAN] = "plan",        [MODE_ACCEPT_EDITS] = "acceptEdits",
    [MODE_CI] = "ci",           [MODE_DONT_ASK] = "dontAsk", [MODE_BYPASS_PERMISSIONS] = "bypassPermissions",
};

const char *const permission_mode_names[PERMISSION_COUNT] = {
    [PERMISSION_ASK] = "ask",           [PERMISSION_JUDGE] = "judge",
    [PERMISSION_SEMI_ASK] = "semi-ask", [PERMISSION_SEMI_JUDGE] = "semi-judge",
    [PERMISSION_ALLOW] = "allow",
};

const char *const agent_names[AGENT_COUNT] = {
    [AGENT_NONE] = "none",
    [AGENT_EXPLORER] = "explorer",
    [AGENT_PLANNER] = "planner",
};

const char *const decision_names[3] = {
    [DECISION_DENY] = "deny",
    [DECISION_ASK] = "ask",
    [DECISION_ALLOW] = "allow",
};

const char *const risk_names[4] = {
    [RISK_LOW] = "low",
    [RISK_MEDIUM] = "medium",
    [RISK_HIGH] = "high",
    [RISK_CRITICAL] = "critical",
};

const char *const remedy_flags[REMEDY_COUNT] = {
    [REMEDY_ALLOW_READ] = "--allow-read",       [REMEDY_ALLOW_WRITE] = "--allow-write",
    [REMEDY_ALLOW_SOCKET] = "--allow-socket",   [REMEDY_ALLOW_DELETE] = "--allow-delete",
    [REMEDY_ALLOW_COMMAND] = "--allow-command", [REMEDY_ALLOW_HOST] = "--allow-host",
    [REMEDY_ALLOW_HTTP] = "--allow-http",
};
