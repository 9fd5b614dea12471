/* Pegg's permission modes: which calls are gated before they run, and when the sandbox is lifted. */
#include "policy/name_pattern.h"
#include "policy/stages.h"
#include "shell/line.h"
#include "shell/read_only.h"

static const struct {
    const char *tool;
    enum permission_mode mode;
} built_in[] = {
    { "bash", PERMISSION_SEMI_JUDGE }, { "enterplanmode", PERMISSION_ASK }, { "exitplanmode", PERMISSION_ASK },
    { "read", PERMISSION_SEMI_ASK },   { "write", PERMISSION_SEMI_ASK },    { "edit", PERMISSION_SEMI_ASK },
    { "delete", PERMISSION_SEMI_ASK }, { "list", PERMISSION_SEMI_ASK },     { "glob", PERMISSION_SEMI_ASK },
    { "grep", PERMISSION_SEMI_ASK },
};

/*
 * Pegg gives these `allow`, and writes that into its pegg.json, because they touch no files there. Here any program
 * can have such a name, so for them `allow` means only that the call is not gated.
 */
static const char *const fileless_tools[] = {
    "todo", "todoread", "todowrite", "task", "taskstatus", "webfetch", "websearch", "loadskill", "askuserquestion",
};

static const char *const ungated_programs[] = { "go", "npm", "ls", "pwd", "node", "git" };

static bool outranks(const struct tool_permission *rule, const struct tool_permission *other)
{
    size_t length = strlen(rule->tool), other_length = strlen(other->tool);

    return length != other_length ? length > other_length : rule->mode < other->mode;
}

const struct tool_permission *policy_permission_rule(const struct policy *policy, const char *tool)
{
    const struct tool_permission *best = NULL;

    for (size_t i = policy->permission_count; tool && i--;) {
        const struct tool_permission *rule = &policy->permissions[i];

        if (str_eq(rule->tool, tool))
            return rule;
        if (name_glob_matches(rule->tool, tool) && (!best || outranks(rule, best)))
            best = rule;
    }
    return best;
}

enum permission_mode policy_permission(const struct policy *policy, const char *tool)
{
    if (policy->mode == MODE_BYPASS_PERMISSIONS)
        return PERMISSION_ALLOW;
    const struct tool_permission *rule = policy_permission_rule(policy, tool);

    if (tool && STR_IN(tool, fileless_tools) && (!rule || rule->mode == PERMISSION_ALLOW))
        return PERMISSION_SEMI_ASK;
    if (rule)
        return rule->mode;
    for (size_t i = 0; tool && i < ARRAY_LEN(built_in); i++)
        if (str_eq(built_in[i].tool, tool))
            return built_in[i].mode;
    return policy->default_permission;
}

bool policy_lifts_sandbox(const struct policy *policy)
{
    if (policy->mcp_server)
        return policy->mode == MODE_BYPASS_PERMISSIONS;
    return policy_permission(policy, policy->tool) == PERMISSION_ALLOW;
}

static bool passes_bash_test(const struct shell_action *shell)
{
    if (shell->line) {
        const char *start = shell->line + strspn(shell->line, " ");
        AUTO_FREE char *name = xstrndup(start, strcspn(start, " "));

        return STR_IN(name, ungated_programs) && !shell_has_metacharacters(shell->line);
    }
    for (const char *const *word = shell->argv; *word; word++)
        if (shell_has_metacharacters(*word))
            return false;
    return shell->argv[0] && STR_IN(shell->argv[0], ungated_programs) && !shell->program_writable;
}

bool permission_gates_call(const struct policy *policy, const struct action *action, const struct verdict *allowed)
{
    enum permission_mode mode = policy_permission(policy, action->tool);
    bool is_command = action->shell.line || action->shell.argv;

    /* Starting an MCP server is no tool call: each call to it has a mode of its own. */
    if (mode == PERMISSION_ALLOW || str_eq(action->tool, "askuserquestion") || (is_command && policy->mcp_server))
        return false;
    if (mode == PERMISSION_ASK || mode == PERMISSION_JUDGE)
        return true;
    if (!is_command || !str_eq(action->tool, "bash") || allowed->cause == CAUSE_ALLOW_RULE ||
        policy->agent == AGENT_EXPLORER || passes_bash_test(&action->shell))
        return false;
    return !((policy->agent != AGENT_NONE || policy->mode == MODE_PLAN) && is_read_only(&action->shell, policy->home));
}
