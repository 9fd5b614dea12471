/* Network actions: --no-network, the host list, link-local addresses and the explorer, around the rules and the mode.
 */
#include "policy/http_pattern.h"
#include "policy/reach.h"
#include "policy/stages.h"

struct host_entry {
    struct host_pattern host;
    bool is_http; /* It allows only the requests that `http` matches, and what it takes to make them. */
    struct http_pattern http;
};

struct host_list {
    struct host_entry *items;
    size_t count;
    bool has_http;
};

/* What a list says of an action. The later is the wider. */
enum listing {
    LISTED_NOT,
    LISTED_FOR_REQUESTS,
    LISTED_WHOLE,
};

static struct host_entry *add_entry(struct host_list **list)
{
    if (!*list)
        *list = xcalloc(1, sizeof(**list));
    (*list)->items = array_grow((*list)->items, (*list)->count, sizeof(struct host_entry));
    (*list)->items[(*list)->count] = (struct host_entry){ 0 };
    return &(*list)->items[(*list)->count++];
}

static int parse_entry(const char *text, struct host_entry *ret, struct error *error)
{
    AUTO(http_words_free) struct http_words words = { 0 };

    ret->is_http = http_words_are_in(text);
    if (ret->is_http &&
        (http_words_split(text, &words, error) < 0 || http_pattern_set_method(&ret->http, words.method, error) < 0 ||
         http_pattern_set_path(&ret->http, words.path, error) < 0))
        return -EINVAL;
    return host_pattern_parse(ret->is_http ? words.host : text, &ret->host, error);
}

int policy_add_host(struct policy *policy, const char *entry, struct error *error)
{
    struct host_entry parsed = { 0 };

    if (!policy->hosts)
        policy->hosts = xcalloc(1, sizeof(*policy->hosts));
    if (!entry)
        return 0;
    if (parse_entry(entry, &parsed, error) < 0) {
        http_pattern_free(&parsed.http);
        return -EINVAL;
    }
    *add_entry(&policy->hosts) = parsed;
    policy->hosts->has_http |= parsed.is_http;
    return 0;
}

void policy_add_lent_host(struct policy *policy, const struct host_pattern *host)
{
    struct host_entry *entry = add_entry(&policy->lent_hosts);

    entry->host = *host;
    entry->host.name = host->name ? xstrdup(host->name) : NULL;
}

void hosts_free(struct host_list *hosts)
{
    if (!hosts)
        return;
    for (size_t i = 0; i < hosts->count; i++) {
        host_pattern_free(&hosts->items[i].host);
        http_pattern_free(&hosts->items[i].http);
    }
    free(hosts->items);
    free(hosts);
}

static enum listing listing_of(const struct host_list *hosts, enum decision decision,
                               const struct network_action *network)
{
    enum listing listing = LISTED_NOT;

    for (size_t i = 0; hosts && i < hosts->count; i++) {
        const struct host_entry *entry = &hosts->items[i];

        if (!host_pattern_matches(&entry->host, decision, network))
            continue;
        if (!entry->is_http)
            return LISTED_WHOLE;
        if (network->op == NETWORK_REQUEST ? http_pattern_matches(&entry->http, decision, &network->request)
                                           : network->op != NETWORK_LISTEN)
            listing = LISTED_FOR_REQUESTS;
    }
    return listing;
}

static struct verdict decide_endpoint(const struct policy *policy, const struct action *action)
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
    if (policy->hosts && listing_of(policy->hosts, DECISION_ALLOW, network) == LISTED_NOT)
        return verdict_of(DECISION_DENY, link_local ? CAUSE_LINK_LOCAL : CAUSE_HOST_LIST);
    if (policy->hosts)
        return ruled ? by_rule : verdict_of(DECISION_ALLOW, CAUSE_HOST_LIST);
    if (policy->agent == AGENT_EXPLORER)
        return verdict_of(DECISION_DENY, CAUSE_AGENT_SCOPE);
    if (ruled)
        return by_rule;
    return link_local ? verdict_of(DECISION_DENY, CAUSE_LINK_LOCAL) : mode_decide(policy, ACTION_NETWORK);
}

static bool rules_refuse_some_requests(const struct policy *policy, const struct action *action)
{
    struct verdict unused;

    return rules_find_http(policy, DECISION_DENY, action, &unused) ||
           rules_find_http(policy, DECISION_ASK, action, &unused);
}

/*
 * Programs find "api.localhost", or any name by DNS over HTTPS, with no look-up that we see. So on this machine, and
 * for an address that has no name, the port is enough.
 */
static bool may_be_lent_to(const struct host_list *lent, const struct network_action *network)
{
    for (size_t i = 0; lent && i < lent->count; i++)
        if (lent->items[i].host.port == network->port &&
            (network_is_local(network) || (lent->items[i].host.name && !network->host)))
            return true;
    return listing_of(lent, DECISION_DENY, network) != LISTED_NOT;
}

static enum route route_of(const struct policy *policy, const struct action *action)
{
    const struct network_action *network = &action->network;

    if (network->route == ROUTE_INSPECTED || rules_refuse_some_requests(policy, action) ||
        listing_of(policy->hosts, DECISION_ALLOW, network) == LISTED_FOR_REQUESTS)
        return ROUTE_INSPECTED;
    return may_be_lent_to(policy->lent_hosts, network) ? ROUTE_LENDING : network->route;
}

const char *network_request_flaw(const struct policy *policy, const struct action *action)
{
    const struct http_request *request = &action->network.request;
    struct verdict unused;

    /* Where no rule looks at the path, it is for the server to make sense of. */
    if (request->flaw ||
        (route_of(policy, action) != ROUTE_INSPECTED && !rules_find_http(policy, DECISION_ALLOW, action, &unused)))
        return request->flaw;
    return http_path_flaw(request->path);
}

struct verdict network_decide(const struct policy *policy, const struct action *action)
{
    const struct network_action *network = &action->network;
    struct verdict verdict = decide_endpoint(policy, action);

    if (network->op == NETWORK_LISTEN)
        return verdict;
    if (network->op == NETWORK_REQUEST)
        return network_request_flaw(policy, action) ? verdict_of(DECISION_DENY, CAUSE_AMBIGUOUS_REQUEST) : verdict;
    /* A rule that allows some requests allows the look-up and the connection that they take. */
    bool is_for_requests = verdict.decision != DECISION_ALLOW &&
                           (verdict.cause == CAUSE_MODE || verdict.cause == CAUSE_ASK_RULE) &&
                           rules_find_http(policy, DECISION_ALLOW, action, &verdict);
    enum route route = is_for_requests ? ROUTE_INSPECTED : route_of(policy, action);

    if (network->is_datagram && route == ROUTE_INSPECTED && verdict.decision != DECISION_DENY)
        return verdict_of(DECISION_DENY, CAUSE_ONLY_HTTP);
    if (network->op == NETWORK_CONNECT && !network->is_datagram)
        verdict.route = route;
    return verdict;
}

enum route policy_network_route(const struct policy *policy)
{
    struct verdict unused;

    if (policy->no_network)
        return ROUTE_DIRECT;
    if ((policy->hosts && policy->hosts->has_http) || rules_refuse_some_requests(policy, NULL) ||
        (policy_restricts_network(policy) && rules_find_http(policy, DECISION_ALLOW, NULL, &unused)))
        return ROUTE_INSPECTED;
    return policy->lent_hosts ? ROUTE_LENDING : ROUTE_DIRECT;
}

bool network_asks_by_name(const struct policy *policy, const struct action *action, const struct verdict *verdict)
{
    const struct network_action *network = &action->network;
    struct action lookup = { .tool = action->tool, .network = { .op = NETWORK_LOOKUP, .host = network->host } };

    /* This machine's services have nothing in common, and a name from outside may have been pointed at them. */
    if (verdict->decision != DECISION_ASK || !network->host || network_is_local(network))
        return false;
    struct verdict for_lookup = decide_endpoint(policy, &lookup);
    return for_lookup.decision == DECISION_ASK && for_lookup.rule_index == verdict->rule_index;
}

bool policy_restricts_network(const struct policy *policy)
{
    return policy->no_network || policy->hosts || policy->agent == AGENT_EXPLORER ||
           mode_decide(policy, ACTION_NETWORK).decision != DECISION_ALLOW || rules_restrict(policy, ACTION_NETWORK);
}

void reach_describe(const struct policy *policy, struct reach *ret)
{
    enum decision by_mode = mode_decide(policy, ACTION_NETWORK).decision;

    for (size_t i = 0; policy->hosts && i < policy->hosts->count; i++) {
        const struct host_entry *entry = &policy->hosts->items[i];

        reach_add(&ret->hosts, &entry->host, entry->is_http ? &entry->http : NULL);
    }
    for (size_t i = 0; policy->lent_hosts && i < policy->lent_hosts->count; i++)
        reach_add(&ret->more, &policy->lent_hosts->items[i].host, NULL);
    /* A list takes the mode's place. */
    if (!policy->hosts && by_mode != DECISION_ALLOW)
        strlist_add(&ret->less, "mode asks");
    if (!policy->hosts && by_mode == DECISION_DENY)
        strlist_add(&ret->less, "mode denies");
    reach_add_rules(policy, ret);
}
