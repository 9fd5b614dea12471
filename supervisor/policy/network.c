/* Network actions: --no-network, the host list, link-local addresses and the explorer, around the rules and the mode.
 */
#include "policy/host_pattern.h"
#include "policy/stages.h"

struct host_list {
    struct host_pattern *items;
    size_t count;
};

int policy_add_host(struct policy *policy, const char *entry, struct error *error)
{
    struct host_pattern pattern;

    if (!policy->hosts)
        policy->hosts = xcalloc(1, sizeof(*policy->hosts));
    if (!entry)
        return 0;
    if (host_pattern_parse(entry, &pattern, error) < 0)
        return -EINVAL;
    policy->hosts->items = array_grow(policy->hosts->items, policy->hosts->count, sizeof(pattern));
    policy->hosts->items[policy->hosts->count++] = pattern;
    return 0;
}

void hosts_free(struct host_list *hosts)
{
    if (!hosts)
        return;
    for (size_t i = 0; i < hosts->count; i++)
        host_pattern_free(&hosts->items[i]);
    free(hosts->items);
    free(hosts);
}

static bool hosts_allow(const struct host_list *hosts, const struct network_action *network)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (host_pattern_matches(&hosts->items[i], DECISION_ALLOW, network))
            return true;
    return false;
}

struct verdict network_decide(const struct policy *policy, const struct action *action)
{
    const struct network_action *network = &action->network;
    struct rule_query query = { .kind = ACTION_NETWORK, .tool = action->tool, .network = network };
    bool link_local = network_is_link_local(network);
    struct verdict by_rule = { 0 };

    if (policy->no_network)
        return verdict_of(DECISION_DENY, CAUSE_NO_NETWORK);
    bool ruled = rules_match(policy, &query, &by_rule);

    if (ruled && by_rule.decision == DECISION_DENY)
        return by_rule;
    if (policy->hosts && !hosts_allow(policy->hosts, network))
        return verdict_of(DECISION_DENY, link_local ? CAUSE_LINK_LOCAL : CAUSE_HOST_LIST);
    if (policy->hosts)
        return ruled ? by_rule : verdict_of(DECISION_ALLOW, CAUSE_HOST_LIST);
    if (policy->agent == AGENT_EXPLORER)
        return verdict_of(DECISION_DENY, CAUSE_AGENT_SCOPE);
    if (ruled)
        return by_rule;
    return link_local ? verdict_of(DECISION_DENY, CAUSE_LINK_LOCAL) : mode_decide(policy, ACTION_NETWORK);
}

bool network_asks_by_name(const struct policy *policy, const struct action *action, const struct verdict *verdict)
{
    const struct network_action *network = &action->network;
    struct action lookup = { .tool = action->tool, .network = { .op = NETWORK_LOOKUP, .host = network->host } };

    /* This machine's services have nothing in common, and a name from outside may have been pointed at them. */
    if (verdict->decision != DECISION_ASK || !network->host || network_is_local(network))
        return false;
    struct verdict for_lookup = network_decide(policy, &lookup);
    return for_lookup.decision == DECISION_ASK && for_lookup.rule_index == verdict->rule_index;
}

bool policy_restricts_network(const struct policy *policy)
{
    return policy->no_network || policy->hosts || policy->agent == AGENT_EXPLORER ||
           mode_decide(policy, ACTION_NETWORK).decision != DECISION_ALLOW || rules_restrict(policy, ACTION_NETWORK);
}
