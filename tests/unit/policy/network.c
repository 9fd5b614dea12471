/* The host list, host rules and link-local addresses. These are verdicts only: no socket is made. */
#include "tests/unit/policy/setup.h"

static const struct {
    const char *entry, *host, *address;
    uint16_t port;
    bool allowed;
} rows[] = {
    { "Example.COM.", "example.com", "192.0.2.1", 443, true },
    { "example.com", "www.example.com", "192.0.2.1", 443, false },
    { "example.com", NULL, "192.0.2.1", 443, false },
    { "example.com:443", "example.com", "192.0.2.1", 80, false },
    { "example.com:443", "example.com", NULL, 0, true },
    { "example.com:443", "example.org", NULL, 0, false },
    { "example.com", "example.com", "127.0.0.1", 80, true },
    { "example.com", "example.com", "169.254.1.1", 80, false },
    { "*.example.com", "a.b.example.com", "192.0.2.1", 443, true },
    { "*.example.com", "example.com", "192.0.2.1", 443, false },
    { "*.example.com", "badexample.com", NULL, 0, false },
    { "*.example.com", "a.example.com", "127.0.0.2", 443, false },
    { "*.example.com", "a.example.com", "::1", 443, false },
    { "*.example.com", "a.example.com", "0.0.0.0", 443, false },
    { "*.example.com", "a.example.com", "::", 443, false },
    { "*.example.com", "a.example.com", "fe80::1", 443, false },
    { "192.0.2.1", NULL, "::ffff:192.0.2.1", 1, true },
    { "::ffff:192.0.2.1", NULL, "192.0.2.1", 1, true },
    { "192.0.2.0/25", NULL, "192.0.2.127", 1, true },
    { "192.0.2.0/25", NULL, "192.0.2.128", 1, false },
    { "192.0.2.0/25:22", NULL, "192.0.2.1", 22, true },
    { "192.0.2.0/25", "example.com", NULL, 0, false },
    { "0.0.0.0/0", NULL, "2001:db8::1", 1, false },
    { "0.0.0.0/0", NULL, "169.254.1.1", 1, false },
    { "169.254.0.0/16", NULL, "169.254.1.1", 1, true },
    { "2001:db8::/32", NULL, "2001:db8::1", 1, true },
    { "[2001:db8::1]:443", NULL, "2001:db8::1", 443, true },
    { "[2001:db8::1]:443", NULL, "2001:db8::1", 80, false },
    { "localhost:80", NULL, "127.0.0.1", 80, true },
    { "localhost:80", NULL, "::1", 80, true },
    { "localhost:80", NULL, "127.0.0.2", 80, false },
    { "127.0.0.1:80", "localhost", NULL, 0, true },
};

Test(network, an_entry_allows_the_same_in_the_list_and_in_a_rule)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct action action = network_action(rows[i].host, rows[i].address, rows[i].port);
        AUTO_POLICY struct policy ruled = policy_in(MODE_CI);
        struct error error;

        add_rule(&ruled, ALLOW, (struct rule_text){ .host = rows[i].entry });
        cr_expect_eq(decide(&ruled, action).decision, rows[i].allowed ? ALLOW : DENY, "row %zu as a rule", i);
        for (enum policy_mode mode = 0; mode < MODE_COUNT; mode++) {
            AUTO_POLICY struct policy listed = policy_in(mode);

            cr_assert_eq(policy_add_host(&listed, rows[i].entry, &error), 0, "%s", error.text);
            cr_expect_eq(decide(&listed, action).decision, rows[i].allowed ? ALLOW : DENY, "row %zu", i);
            listed.no_network = true;
            cr_expect_eq(decide(&listed, action).cause, CAUSE_NO_NETWORK);
        }
    }
}

Test(network, deny_rules_are_read_widely)
{
    const struct {
        struct rule_text text;
        struct action action;
        enum decision decision;
    } denials[] = {
        { { .host = "*.example.com" }, network_action("a.example.com", "127.0.0.1", 80), DENY },
        { { .host = "*.example.com" }, network_action("a.example.com", NULL, 0), DENY },
        { { .host = "127.0.0.1" }, network_action(NULL, "0.0.0.0", 80), DENY },
        { { .port = 22 }, network_action(NULL, "192.0.2.1", 22), DENY },
        { { .port = 22 }, network_action(NULL, "192.0.2.1", 23), ALLOW },
        { { .port = 22 }, network_action("example.com", NULL, 0), ALLOW },
    };

    for (size_t i = 0; i < ARRAY_LEN(denials); i++) {
        AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);

        cr_expect_not(policy_restricts_network(&policy));
        add_rule(&policy, DENY, denials[i].text);
        cr_expect(policy_restricts_network(&policy));
        cr_expect_eq(decide(&policy, denials[i].action).decision, denials[i].decision, "row %zu", i);
    }
}

Test(network, a_general_allow_opens_neither_link_local_nor_the_explorer_nor_an_empty_list)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_BYPASS_PERMISSIONS);
    struct action ordinary = network_action(NULL, "192.0.2.1", 80);
    struct error error;

    add_rule(&policy, ALLOW, (struct rule_text){ KIND(NETWORK) });
    cr_expect_eq(decide(&policy, ordinary).decision, ALLOW);
    cr_expect_eq(decide(&policy, network_action(NULL, "169.254.1.1", 80)).cause, CAUSE_LINK_LOCAL);
    policy.agent = AGENT_EXPLORER;
    cr_expect_eq(decide(&policy, ordinary).cause, CAUSE_AGENT_SCOPE);
    cr_assert_eq(policy_add_host(&policy, NULL, &error), 0);
    cr_expect_eq(decide(&policy, ordinary).decision, DENY);
    cr_assert_eq(policy_add_host(&policy, "192.0.2.1", &error), 0);
    cr_expect_eq(decide(&policy, ordinary).decision, ALLOW);
}
