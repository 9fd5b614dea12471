/* The order in which an action meets the parts of the policy. */
#include "policy/rule_set.h"
#include "policy/stages.h"

static const enum risk risk_of_kind[ACTION_KIND_COUNT] = {
    [ACTION_UNKNOWN] = RISK_HIGH,     [ACTION_READ_FILE] = RISK_LOW,      [ACTION_WRITE_FILE] = RISK_MEDIUM,
    [ACTION_EDIT_FILE] = RISK_MEDIUM, [ACTION_DELETE_FILE] = RISK_MEDIUM, [ACTION_SHELL] = RISK_HIGH,
    [ACTION_NETWORK] = RISK_MEDIUM,   [ACTION_MCP_TOOL] = RISK_MEDIUM,    [ACTION_PLUGIN_TOOL] = RISK_MEDIUM,
};

static const bool is_critical[CAUSE_COUNT] = {
    [CAUSE_DESTRUCTIVE_SHELL] = true, [CAUSE_PIPE_TO_SHELL] = true, [CAUSE_BLOCK_DEVICE] = true,
    [CAUSE_PRIVATE_KEY] = true,       [CAUSE_OWN_STATE] = true,     [CAUSE_UNREGISTERED_MCP] = true,
    [CAUSE_TOO_DEEP] = true,
};

static struct verdict finish(const struct policy *policy, struct verdict verdict, enum action_kind kind)
{
    verdict.kind = kind;
    verdict.risk = is_critical[verdict.cause] ? RISK_CRITICAL : risk_of_kind[kind];
    if (verdict.decision == DECISION_ASK && verdict.needs_person && !policy_asks_people(policy))
        verdict.decision = DECISION_DENY;
    verdict.needs_person &= verdict.decision == DECISION_ASK;
    verdict.passes_on &= verdict.decision != DECISION_DENY;
    return verdict;
}

/* An action that is no more than its kind and its tool's name. */
static struct verdict decide_by_name(const struct policy *policy, enum action_kind kind, const char *tool)
{
    struct rule_query query = { .kind = kind, .tool = tool };
    struct verdict verdict = mode_decide(policy, kind);

    if (kind == ACTION_MCP_TOOL && !rules_server_of(policy, tool))
        verdict = verdict_of(DECISION_DENY, CAUSE_UNREGISTERED_MCP);
    else
        rules_match(policy, &query, &verdict);
    return finish(policy, verdict, kind);
}

static struct verdict decide_action(const struct policy *policy, const struct action *action)
{
    struct verdict verdict;

    switch (action->kind) {
    case ACTION_READ_FILE:
    case ACTION_WRITE_FILE:
    case ACTION_EDIT_FILE:
    case ACTION_DELETE_FILE:
        verdict = file_decide(policy, action);
        return finish(policy, verdict, verdict.kind);
    case ACTION_SHELL:
        return finish(policy, command_decide(policy, action), ACTION_SHELL);
    case ACTION_NETWORK:
        return finish(policy, network_decide(policy, action), ACTION_NETWORK);
    default:
        return decide_by_name(policy, action->kind, action->tool);
    }
}

/* A command run under an MCP or plugin tool's name is both that tool's call and a command. */
static struct verdict decide_whole_call(const struct policy *policy, const struct action *action)
{
    if (!action->shell.line && !action->shell.argv)
        return decide_action(policy, action);
    struct verdict command = finish(policy, command_decide(policy, action), ACTION_SHELL);
    bool is_mcp = str_starts(action->tool, MCP_TOOL_PREFIX);

    if (policy->mcp_server || command.risk == RISK_CRITICAL ||
        !(is_mcp || str_starts(action->tool, PLUGIN_TOOL_PREFIX)))
        return command;
    struct verdict both = decide_by_name(policy, is_mcp ? ACTION_MCP_TOOL : ACTION_PLUGIN_TOOL, action->tool);

    both.passes_on = command.passes_on;
    return verdict_stricter(both, command);
}

static struct verdict decide_gated_call(const struct policy *policy, const struct action *action)
{
    struct verdict verdict = decide_whole_call(policy, action);

    if (verdict.decision == DECISION_ALLOW && permission_gates_call(policy, action, &verdict)) {
        enum permission_mode mode = policy_permission(policy, action->tool);

        verdict.decision = DECISION_ASK;
        verdict.cause = CAUSE_PERMISSION_MODE;
        verdict.needs_person = mode == PERMISSION_ASK || mode == PERMISSION_SEMI_ASK;
        /* The judge's approval must not answer the policy's later questions, which are for a person. */
        verdict.passes_on |= verdict.needs_person;
    }
    return finish(policy, verdict, verdict.kind);
}

typedef struct verdict decider(const struct policy *policy, const struct action *action);

/*
 * An ask rule comes before the mode, an approval passes on, and plan mode lets read-only lines past the gate. So what
 * looks stricter can loosen, and a verdict that an untrusted config had a say in is held against the one without it.
 */
static struct verdict only_tightened(const struct policy *policy, const struct action *action, decider *decide)
{
    struct verdict verdict = decide(policy, action);

    if (!(policy->heeds_untrusted_asks || policy->mode_is_untrusted) ||
        (verdict.decision == DECISION_ALLOW && action_is_file(action)))
        return verdict;
    struct policy trusted = *policy;

    trusted.heeds_untrusted_asks = false;
    trusted.mode = policy->mode_is_untrusted ? policy->trusted_mode : policy->mode;
    struct verdict without = decide(&trusted, action);

    if (without.decision < verdict.decision)
        return finish(policy, without, without.kind);
    if (mode_decide(&trusted, ACTION_SHELL).decision != DECISION_ALLOW || rules_ask_about_commands(policy))
        verdict.passes_on &= without.passes_on;
    return verdict;
}

struct verdict policy_decide(const struct policy *policy, const struct action *action)
{
    return only_tightened(policy, action, decide_action);
}

struct verdict policy_decide_call(const struct policy *policy, const struct action *action)
{
    return only_tightened(policy, action, decide_gated_call);
}

void policy_free(struct policy *policy)
{
    rules_free(policy->rules);
    hosts_free(policy->hosts);
    hosts_free(policy->lent_hosts);
    for (size_t i = 0; i < policy->permission_count; i++) {
        free(policy->permissions[i].tool);
        free(policy->permissions[i].origin);
    }
    free(policy->permissions);
    strlist_free(&policy->registered_servers);
    *policy = (struct policy){ 0 };
}
