/* Pegg's permission modes: which calls are gated before they run, and when the sandbox is lifted. */
#include "policy/read_only.h"
#include "policy/shell_line.h"
#include "policy/stages.h"

/* Pegg gives the tools from `todo` on `allow`, but they touch no files there. Here that would lift the sandbox. */
static const struct {
    const char *tool;
    enum permission_mode mode;
} built_in[] = {
    { "bash", PERMISSION_SEMI_JUDGE },
    { "enterplanmode", PERMISSION_ASK },
    { "exitplanmode", PERMISSION_ASK },
    { "read", PERMISSION_SEMI_ASK },
    { "write", PERMISSION_SEMI_ASK },
    { "edit", PERMISSION_SEMI_ASK },
    { "delete", PERMISSION_SEMI_ASK },
    { "list", PERMISSION_SEMI_ASK },
    { "glob", PERMISSION_SEMI_ASK },
    { "grep", PERMISSION_SEMI_ASK },
    { "todo", PERMISSION_SEMI_ASK },
    { "todoread", PERMISSION_SEMI_ASK },
    { "todowrite", PERMISSION_SEMI_ASK },
    { "task", PERMISSION_SEMI_ASK },
    { "taskstatus", PERMISSION_SEMI_ASK },
    { "webfetch", PERMISSION_SEMI_ASK },
    { "websearch", PERMISSION_SEMI_ASK },
    { "loadskill", PERMISSION_SEMI_ASK },
    { "askuserquestion", PERMISSION_SEMI_ASK },
};

static const char *const ungated_programs[] = { "go", "npm", "ls", "pwd", "node", "git" };

enum permission_mode policy_permission(const struct policy *policy, const char *tool)
{
    if (policy->mode == MODE_BYPASS_PERMISSIONS)
        return PERMISSION_ALLOW;
    for (size_t i = policy->permission_count; tool && i--;)
        if (str_eq(policy->permissions[i].tool, tool))
            return policy->permissions[i].mode;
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
        passes_bash_test(&action->shell))
        return false;
    return !((policy->agent != AGENT_NONE || policy->mode == MODE_PLAN) && is_read_only(policy, &action->shell));
}
