/* The mode table: what each mode says of each kind of action. */
#include "policy/stages.h"

#define ROW(write, delete, shell, network, tools, unknown)                               \
    {                                                                                    \
        [ACTION_READ_FILE] = DECISION_ALLOW, [ACTION_WRITE_FILE] = DECISION_##write,     \
        [ACTION_EDIT_FILE] = DECISION_##write, [ACTION_DELETE_FILE] = DECISION_##delete, \
        [ACTION_SHELL] = DECISION_##shell, [ACTION_NETWORK] = DECISION_##network,        \
        [ACTION_MCP_TOOL] = DECISION_##tools, [ACTION_PLUGIN_TOOL] = DECISION_##tools,   \
        [ACTION_UNKNOWN] = DECISION_##unknown,                                           \
    }

static const enum decision mode_table[MODE_COUNT][ACTION_KIND_COUNT] = {
    [MODE_DEFAULT] = ROW(ALLOW, DENY, ALLOW, ALLOW, ALLOW, ASK),
    [MODE_PLAN] = ROW(DENY, DENY, DENY, ALLOW, DENY, DENY),
    [MODE_ACCEPT_EDITS] = ROW(ALLOW, DENY, ASK, DENY, ALLOW, DENY),
    [MODE_CI] = ROW(ALLOW, DENY, DENY, DENY, ALLOW, DENY),
    [MODE_DONT_ASK] = ROW(ALLOW, DENY, DENY, DENY, ALLOW, DENY),
    [MODE_BYPASS_PERMISSIONS] = ROW(ALLOW, ALLOW, ALLOW, ALLOW, ALLOW, ALLOW),
};

struct verdict mode_decide(const struct policy *policy, enum action_kind kind)
{
    struct verdict verdict = verdict_of(mode_table[policy->mode][kind], CAUSE_MODE);

    verdict.needs_person = verdict.decision == DECISION_ASK;
    return verdict;
}

bool policy_asks_people(const struct policy *policy)
{
    return policy->mode != MODE_CI && policy->mode != MODE_DONT_ASK;
}
