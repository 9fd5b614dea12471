/* HTTP requests under the host list and the rules, and the routes of their connections. Verdicts only. */
#include "policy/host_pattern.h"
#include "tests/unit/policy/setup.h"

static struct action request(const char *method, const char *path)
{
    struct action action = network_action("api.test", "192.0.2.1", 443);

    action.network.op = NETWORK_REQUEST;
    action.network.request = (struct http_request){ .method = method, .path = path };
    return action;
}

static void list(struct policy *policy, const char *entry)
{
    struct error error;

    cr_assert_eq(policy_add_host(policy, entry, &error), 0, "%s", error.text);
}

Test(requests, an_entry_allows_only_what_it_spells)
{
    static const struct {
        const char *entry, *method, *path;
        enum decision decision;
    } rows[] = {
        { "GET api.test/v1/*", "GET", "/v1/a", ALLOW },
        { "get api.test:443/v1/*", "GET", "/v1/%61", ALLOW },
        { "GET api.test:8443/v1/*", "GET", "/v1/a", DENY },
        { "GET api.test/v1/*", "HEAD", "/v1/a", DENY },
        { "GET api.test/v1/*", "GET", "/V1/a", DENY },
        { "GET api.test/v1/*", "GET", "/v1/a/b", DENY },
        { "GET api.test/v1/*", "GET", "/v1/a%2Fb", DENY },
        { "GET api.test/v1", "GET", "/v1/", DENY },
        { "* *.test/**", "PUT", "/", ALLOW },
        { "* api.test/{a,b}/**", "PUT", "/b/c/d", ALLOW },
        { "* api.test/@scope%2fname", "GET", "/@scope%2Fname", ALLOW },
        { "* api.test/open/**", "GET", "/open%2Fa", DENY },
        { "* api.test/open/**", "GET", "/open/a%2Fb;c", ALLOW },
        { "* api.test/*.png", "GET", "/keys;.png", DENY },
        { "* api.test/a;b", "GET", "/a;b", ALLOW },
        { "* api.test/a;b", "GET", "/a", DENY },
        { "* api.test/a%2a", "GET", "/ab", DENY },
        { "* twin.test/**", "GET", "/", DENY },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);

        list(&policy, rows[i].entry);
        cr_expect_eq(decide(&policy, request(rows[i].method, rows[i].path)).decision, rows[i].decision, "%s, %s %s",
                     rows[i].entry, rows[i].method, rows[i].path);
    }
}

Test(requests, a_deny_rule_meets_every_spelling_of_its_path)
{
    static const char *const denied[] = {
        "/users/a/keys", "/users/a/keys/", "/USERS/a/keys", "/%75sers/a/keys", "/users/a%2Fb/keys", "/users;x/a/keys;y",
    };
    static const char *const ambiguous[] = {
        "/a/../b", "/a/%2e%2E/b", "/a/..;x/b", "/a%2F..", "/a/%252e%252e/b", "/./a",
        "//a",     "/a\\b",       "/a%5cb",    "/a%00",   "/a%0d",
    };
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);

    cr_expect_eq(decide(&policy, request("GET", "/a/../b")).decision, ALLOW);
    add_rule(&policy, DENY, (struct rule_text){ .host = "api.test", .url_path = "/users/*/keys" });
    cr_expect_eq(decide(&policy, request("GET", "/users/a/..keys/100%")).decision, ALLOW);
    for (size_t i = 0; i < ARRAY_LEN(denied); i++)
        cr_expect_eq(decide(&policy, request("GET", denied[i])).cause, CAUSE_DENY_RULE, "%s", denied[i]);
    for (size_t i = 0; i < ARRAY_LEN(ambiguous); i++)
        cr_expect_eq(decide(&policy, request("GET", ambiguous[i])).cause, CAUSE_AMBIGUOUS_REQUEST, "%s", ambiguous[i]);
}

static void expect_connection(const struct policy *policy, const char *host, uint16_t port, enum decision decision,
                              enum route route)
{
    struct verdict verdict = decide(policy, network_action(host, "192.0.2.1", port));

    cr_expect_eq(verdict.decision, decision, "%s:%u", host, port);
    cr_expect(decision == DENY || verdict.route == route, "%s:%u", host, port);
}

Test(requests, a_connection_takes_the_route_that_its_host_needs)
{
    AUTO_POLICY struct policy lending = policy_in(MODE_DEFAULT), listed = policy_in(MODE_DEFAULT),
                              ruled = policy_in(MODE_CI);
    struct action datagram = network_action("api.test", "192.0.2.1", 443), listen = datagram;

    datagram.network.is_datagram = true;
    listen.network.op = NETWORK_LISTEN;
    add_rule(&lending, ALLOW, (struct rule_text){ .method = "GET" });
    cr_expect_eq(policy_network_route(&lending), ROUTE_DIRECT);
    policy_add_lent_host(&lending, &(struct host_pattern){ HOST_NAME, "api.test", .port = 443 });
    cr_expect(policy_network_route(&lending) == ROUTE_LENDING && !policy_restricts_network(&lending));
    expect_connection(&lending, "api.test", 443, ALLOW, ROUTE_LENDING);
    expect_connection(&lending, "api.test", 22, ALLOW, ROUTE_DIRECT);
    expect_connection(&lending, "twin.test", 443, ALLOW, ROUTE_DIRECT);
    cr_expect_eq(decide(&lending, datagram).decision, ALLOW);

    list(&listed, "GET api.test/a");
    list(&listed, "api.test:22");
    expect_connection(&listed, "api.test", 443, ALLOW, ROUTE_INSPECTED);
    expect_connection(&listed, "api.test", 22, ALLOW, ROUTE_DIRECT);
    expect_connection(&listed, "twin.test", 443, DENY, ROUTE_DIRECT);
    cr_expect_eq(decide(&listed, datagram).cause, CAUSE_ONLY_HTTP);
    cr_expect_eq(decide(&listed, listen).decision, DENY);

    add_rule(&ruled, ALLOW, (struct rule_text){ .host = "api.test", .method = "GET" });
    expect_connection(&ruled, "api.test", 443, ALLOW, ROUTE_INSPECTED);
    expect_connection(&ruled, "twin.test", 443, DENY, ROUTE_DIRECT);
    cr_expect_eq(decide(&ruled, request("GET", "/")).decision, ALLOW);
    cr_expect_eq(decide(&ruled, request("PUT", "/")).decision, DENY);
    cr_expect_eq(decide(&ruled, workspace_file(FILE_REMOVE, WORKSPACE "/a")).decision, DENY);
}
