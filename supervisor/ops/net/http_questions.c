#include "ops/net/http_questions.h"

#include <stdio.h>

#include "common/fdpass.h"
#include "decide/denials.h"
#include "ops/net/host_names.h"
#include "ops/net/network.h"
#include "policy/host_pattern.h"
#include "proc/outside.h"
#include "proc/thread.h"

struct client {
    struct broker *broker;
    struct http_clients *clients;
    pid_t pid;
    char program[PATH_MAX]; /* The process may have gone by the time of a request. */
    struct proxy_handover handover;
    int channel;
    struct proxy_question question;
    struct proxy_answer answer;
    char path[PROXY_HEAD_LIMIT + 1];
};

bool http_host_is_at(const struct proxy_host *host, const struct in6_addr *ip, const struct strlist *names)
{
    if (!host->name[0])
        return IN6_ARE_ADDR_EQUAL(&host->address, ip);
    return strlist_has(names, host->name) || (str_eq(host->name, "localhost") && ip_is_loopback(ip));
}

/* Exactly as the user wrote it: here "localhost" and its addresses do not stand for each other. */
static bool is_lent_to(const struct host_pattern *pattern, const struct proxy_host *host)
{
    if (pattern->port != host->port)
        return false;
    if (pattern->form == HOST_BLOCK)
        return !host->name[0] && IN6_ARE_ADDR_EQUAL(&pattern->block, &host->address);
    return pattern->form == HOST_WILDCARD ? str_ends(host->name, pattern->name) : str_eq(host->name, pattern->name);
}

static uint64_t loans_for(const struct credential_list *credentials, const struct proxy_host *host)
{
    uint64_t lent = 0;

    for (size_t i = 0; i < credentials->count; i++)
        for (size_t place = 0; place < credentials->items[i].host_count; place++)
            if (is_lent_to(&credentials->items[i].hosts[place], host))
                lent |= UINT64_C(1) << i;
    return lent;
}

static struct action describe(const struct client *client, enum network_op op)
{
    const struct proxy_host *host = &client->question.host;

    return (struct action){
        .kind = ACTION_NETWORK,
        .tool = client->broker->decider->config->policy.tool,
        .network = { .op = op,
                     .has_address = !host->name[0],
                     .address = host->address,
                     .port = host->port,
                     .host = host->name[0] ? host->name : NULL },
    };
}

static struct verdict peek(const struct client *client, struct action action)
{
    return decide_action(client->broker->decider, &(struct asker){ .patience = ASK_NEVER }, &action);
}

/* With `is_tentative`, only a denial goes to the ledger. */
static void decide(struct client *client, const struct action *action, bool is_tentative)
{
    struct decider *decider = client->broker->decider;
    AUTO_BUF struct buf denial = { 0 };
    struct asker asker = { .caller = { .tid = client->pid, .program = client->program },
                           .via = "proxy",
                           .patience = ASK_AND_WAIT,
                           .tentative = is_tentative,
                           .denial = &denial };
    struct verdict verdict = decide_action(decider, &asker, action);

    client->answer.is_allowed = verdict.decision == DECISION_ALLOW;
    client->answer.is_ambiguous = verdict.cause == CAUSE_AMBIGUOUS_REQUEST;
    client->answer.route = verdict.route;
    snprintf(client->answer.denial, sizeof(client->answer.denial), "%s", buf_str(&denial));
    if (denial.length)
        denials_print(decider->denials, denial.data);
}

/* A request that names an address still meets the rules against the names that gave it. */
static void name_if_ruled(const struct client *client, const struct strlist *names, struct action *action)
{
    struct action named = *action;

    for (size_t i = 0; i < names->count; i++) {
        named.network.host = names->items[i];
        enum cause cause = peek(client, named).cause;

        if (cause == CAUSE_DENY_RULE || (cause == CAUSE_ASK_RULE && !action->network.host))
            action->network.host = named.network.host;
    }
}

static void decide_request(struct client *client)
{
    const struct decider *decider = client->broker->decider;
    const struct credential_list *credentials = &decider->config->credentials;
    const struct proxy_question *question = &client->question;
    const struct in6_addr *address =
        question->host.name[0] ? &client->handover.destination.address : &question->host.address;
    struct action action = describe(client, NETWORK_REQUEST);
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_BUF struct buf used = { 0 };

    for (size_t i = 0; i < credentials->count; i++)
        if (question->credentials >> i & 1)
            buf_format(&used, "%s%s", used.length ? "," : "", credentials->items[i].name);
    action.network.route = client->handover.route;
    action.network.request =
        (struct http_request){ question->method, client->path, question->text[0] ? question->text : NULL, used.data };
    host_names_of(client->broker->network->names, address, &names);
    if (http_host_is_at(&question->host, address, &names)) {
        action.network.has_address = true;
        action.network.address = *address;
    }
    if (!action.network.host)
        name_if_ruled(client, &names, &action);
    client->clients->last_served = client->pid;
    decide(client, &action, false);
    client->answer.covers_host = !decider->ledger && policy_network_route(&decider->config->policy) == ROUTE_LENDING;
}

/* Without HTTP rules, the verdict on the connection to the upstream proxy has covered wherever that leads. */
static void decide_tunnel(struct client *client)
{
    struct action action = describe(client, NETWORK_CONNECT);

    if (client->handover.route == ROUTE_INSPECTED)
        decide(client, &action, false);
    else
        client->answer.route = client->answer.credentials ? ROUTE_LENDING : ROUTE_DIRECT;
    client->handover.route = client->answer.route;
}

/* As with `curl --resolve`, whose user would otherwise think that another server had answered. */
static void tell_if_rerouted(const struct client *client)
{
    const struct proxy_host *host = &client->question.host;
    const struct in6_addr *chosen = &client->handover.destination.address;
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_BUF struct buf line = { 0 };

    host_names_of(client->broker->network->names, chosen, &names);
    if (client->handover.is_to_upstream || http_host_is_at(host, chosen, &names) ||
        IN6_ARE_ADDR_EQUAL(chosen, &host->address) || (ip_is_loopback(chosen) && ip_is_loopback(&host->address)))
        return;
    network_add_endpoint(&line, host->name[0] ? host->name : NULL,
                         &(struct network_action){ .address = host->address, .port = host->port });
    buf_add_str(&line, ": requests go to the address that pegg-run finds for it, not to ");
    network_add_endpoint(&line, NULL, &(struct network_action){ .address = *chosen });
    denials_print(client->broker->decider->denials, line.data);
}

static void decide_address(struct client *client)
{
    const struct proxy_host *host = &client->question.host;
    struct action action = describe(client, NETWORK_CONNECT);

    action.network.has_address = true;
    if (own_sockets_at(client->broker->network, IPPROTO_TCP, &(struct endpoint){ host->address, host->port }) !=
        LISTENERS_OWN) {
        decide(client, &action, true);
        if (client->answer.is_allowed)
            tell_if_rerouted(client);
        return;
    }
    client->answer.is_allowed = false;
    snprintf(client->answer.denial, sizeof(client->answer.denial),
             "%s:%u leads to a server of the run's own, which is lent nothing", host->name[0] ? host->name : "loopback",
             host->port);
    denials_print(client->broker->decider->denials, client->answer.denial);
}

static void answer(struct client *client)
{
    struct decider *decider = client->broker->decider;
    const struct proxy_question *question = &client->question;

    client->answer = (struct proxy_answer){ .is_allowed = true,
                                            .credentials = loans_for(&decider->config->credentials, &question->host) };
    if (question->kind == PROXY_ASK_LOANS)
        client->answer.route = peek(client, describe(client, NETWORK_CONNECT)).route;
    else if (question->kind == PROXY_ASK_REQUEST)
        decide_request(client);
    else if (question->kind == PROXY_ASK_TUNNEL)
        decide_tunnel(client);
    else if (question->kind == PROXY_ASK_ADDRESS)
        decide_address(client);
    else if (question->kind == PROXY_TELL ||
             (question->kind == PROXY_TELL_UNUSED && client->clients->last_served != client->pid))
        denials_print(decider->denials, question->text);
}

static bool answer_one(struct client *client)
{
    struct proxy_question *question = &client->question;
    struct parcel parcel = { .parts = { { question, sizeof(*question) }, { client->path, sizeof(client->path) - 1 } } };
    int length = fdpass_receive_parcel(client->channel, &parcel);

    if (length < (int)sizeof(*question))
        return false;
    client->path[(size_t)length - sizeof(*question)] = '\0';
    question->host.name[sizeof(question->host.name) - 1] = '\0';
    question->method[sizeof(question->method) - 1] = '\0';
    question->text[sizeof(question->text) - 1] = '\0';
    answer(client);
    return fdpass_send(client->channel, &client->answer,
                       offsetof(struct proxy_answer, denial) + strlen(client->answer.denial) + 1, -1, 0) == 0;
}

static void client_free(struct client *client)
{
    client->clients->count--;
    close(client->channel);
    free(client);
}

static void *serve(void *client)
{
    outside_leave();
    while (answer_one(client))
        continue;
    client_free(client);
    return NULL;
}

int http_questions_start(const struct request *request, const struct proxy_handover *handover,
                         struct http_clients *clients)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    AUTO_CLOSE int theirs = ends[1];
    struct client *client = xcalloc(1, sizeof(*client));
    pid_t pid = caller_pid(&request->caller);

    client->broker = request->broker;
    client->clients = clients;
    client->pid = pid < 0 ? request->caller.tid : pid;
    client->handover = *handover;
    client->channel = ends[0];
    if (caller_program(&request->caller, client->program) < 0)
        client->program[0] = '\0';
    clients->count++;
    int result = thread_start(serve, client);

    if (result < 0)
        client_free(client);
    return result < 0 ? result : fd_take(&theirs);
}
