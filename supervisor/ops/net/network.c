#include "ops/net/network.h"

#include "ops/net/host_names.h"
#include "ops/net/http_proxy.h"
#include "ops/verdicts.h"

struct network *network_new(const struct policy *policy)
{
    struct network *network = xcalloc(1, sizeof(*network));

    network->is_restricted = policy_restricts_network(policy);
    network->sees_lookups = policy_needs_names(policy);
    network->names = host_names_new();
    pthread_mutex_init(&network->lock, NULL);
    return network;
}

/* Hosts that share an address cannot be told apart: a rule against any holds, and otherwise the best verdict. */
static int weight_of(struct verdict verdict)
{
    if (verdict.cause == CAUSE_DENY_RULE)
        return DECISION_ALLOW + 2;
    return verdict.cause == CAUSE_ASK_RULE ? DECISION_ALLOW + 1 : (int)verdict.decision;
}

void network_describe(struct request *request, enum network_op op, const struct endpoint *endpoint,
                      struct strlist *names, struct action *ret)
{
    struct network *network = request->broker->network;
    const char *best = NULL;
    int best_weight = -1;

    *ret = (struct action){
        .kind = ACTION_NETWORK,
        .tool = request->broker->decider->config->policy.tool,
        .network = { .op = op, .has_address = true, .address = endpoint->ip, .port = endpoint->port },
    };
    if (network->sees_lookups && op == NETWORK_CONNECT)
        host_names_of(network->names, &endpoint->ip, names);
    for (size_t i = 0; i < names->count; i++) {
        ret->network.host = names->items[i];
        struct verdict verdict = request_peek(request, ret);
        int weight = weight_of(verdict);

        if (verdict.route > ret->network.route)
            ret->network.route = verdict.route;
        if (weight > best_weight) {
            best = names->items[i];
            best_weight = weight;
        }
    }
    ret->network.host = best;
}

int network_allow(struct request *request, enum network_op op, const struct endpoint *endpoint)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct action action;

    network_describe(request, op, endpoint, &names, &action);
    return request_decide(request, &action, 1, NULL);
}

int network_allow_reaching(struct request *request, uint8_t protocol, const struct endpoint *endpoint)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct action action;
    const struct decider *decider = request->broker->decider;
    enum listeners listeners = LISTENERS_FOREIGN;

    network_describe(request, NETWORK_CONNECT, endpoint, &names, &action);
    action.network.is_datagram = protocol == IPPROTO_UDP;
    if (http_proxy_is_upstream(decider->http_proxy, endpoint, &names))
        action.network.route = policy_network_route(&decider->config->policy);
    struct verdict verdict = request_peek(request, &action);

    if (verdict.decision != DECISION_ALLOW || verdict.route != ROUTE_DIRECT)
        listeners = own_sockets_at(request->broker->network, protocol, endpoint);
    /* A client that waits for the run's own server to come up, or tries ::1 before 127.0.0.1, has asked for nothing. */
    if (listeners == LISTENERS_NONE)
        return -ECONNREFUSED;
    if (listeners == LISTENERS_OWN)
        return ROUTE_DIRECT;
    int result = request_decide(request, &action, 1, &verdict);
    return result < 0 ? result : (int)verdict.route;
}

bool network_unix_name(const struct address *address, char ret[sizeof(address->local) + 1])
{
    size_t start = offsetof(struct sockaddr_un, sun_path);

    if (address->any.sa_family != AF_UNIX || address->length <= start || address->length > sizeof(address->local))
        return false;
    size_t length = address->length - start;
    memcpy(ret, address->local.sun_path, length);
    ret[length] = '\0';
    for (size_t i = 0; !address->local.sun_path[0] && i < length; i++)
        if (!ret[i])
            ret[i] = '@';
    return true;
}
