/* --allow-http, and rules with a method or a urlPath. tests/unit/policy has the matching itself. */
#include "tests/e2e/proxy/lending.h"

static void set_rules(const struct world *world, const char *rules)
{
    world_write(world, "@home@/.pegg/pegg.json", test_keep(xformat("{\"policy\": {\"rules\": {%s}}}", rules)));
}

Test(rules, only_the_listed_requests_pass)
{
    struct site *site = site_new(VARIANT_PLAIN);
    const char *const *options =
        ARGS("--allow-http", "GET api.test/open/**", "--allow-host", "twin.test", LEND, "--log-file", "@out@/ledger");

    struct run *run = SITE_RUN(site, .options = options,
                               .shell = WITH_GET("get 'https://api.test/open/a?q=private' http://api.test/open/b "
                                                 "https://twin.test/any"));
    expect_clean(run, "ok\nok\nok\n");
    expect_site_got(site, run, "https://api.test:443 GET /open/a?q=private");
    const char *ledger = world_read(site->world, "@out@/ledger");
    cr_expect(strstr(ledger,
                     "\"method\":\"GET\",\"host\":\"api.test:443\",\"urlPath\":\"/open/a\",\"credentials\":\"TOKEN\""),
              "%s", ledger);
    cr_expect(strstr(ledger, "\"host\":\"api.test:80\",\"urlPath\":\"/open/b\"}"), "%s", ledger);
    cr_expect_null(strstr(ledger, SITE_VALUE));

    run = SITE_RUN(site, .options = options,
                   .shell = WITH_GET("get -w '%{http_code}\\n' -d x https://api.test/open/a\n"
                                     "try() { get -o /dev/null -w '%{http_code} ' \"$@\"; }\n"
                                     "try https://api.test/shut; try --path-as-is https://api.test/open/../shut\n"
                                     "try -H 'X-HTTP-Method-Override: PUT' https://api.test/open/a\n"
                                     "try -H 'Host: api.test' https://twin.test/shut\n"
                                     "try -H 'Host: secret.other.test' http://api.test/open/a\n"
                                     "try https://192.0.2.1/open/a; try https://other.test/open/a\n"
                                     "python3 -S client.py datagram sendto"));
    expect_out(run,
               "pegg-run: permission denied for tool \"run\": request POST api.test:443/open/a: not in the host list "
               "(allow with --allow-http 'POST api.test:443/open/a')\n403\n"
               "403 400 400 400 403 403 000 Permission denied\n");
    expect_denial(run, "an address with HTTP rules takes only HTTP over TCP");
    expect_site_got_no_value(site, run, NULL);
}

Test(rules, rules_deny_ask_and_allow_by_method_and_path)
{
    struct site *site = site_new(VARIANT_NO_SHIM);

    set_rules(site->world, "\"deny\": [{\"host\": \"api.test\", \"method\": \"DELETE\"}],"
                           "\"ask\": [{\"host\": \"api.test\", \"urlPath\": \"/ask/*\"}, {\"host\": \"twin.test\"}]");
    world_script(site->world, "@out@/approver",
                 "#!/bin/sh\ntee -a @out@/asked | grep -qv /ask/no && echo allow || echo reject\n");
    struct run *run = SITE_RUN(
        site, .options = ARGS("--approver", "@out@/approver", "--credential", "TOKEN@other.test"),
        .shell = "try() { curl -ks -o /dev/null -w '%{http_code} ' \"$@\"; }\n"
                 "try https://api.test/a --next -kso /dev/null -w '%{http_code} ' -X DELETE https://api.test/no\n"
                 "try -X DELETE --connect-to api.test:443:other.test:443 https://api.test/no\n"
                 "try -X DELETE https://192.0.2.1/no\n"
                 "try https://api.test/ask/yes; try https://api.test/ask/no\n"
                 "try https://twin.test/a; try https://twin.test/b");
    expect_out(run, "200 403 403 403 200 403 200 200 ");
    expect_denial(run, "request DELETE api.test:443/no: denied by rule config:deny[0]");
    cr_expect_null(strstr(site_received(site), "/no"));
    const char *asked = world_read(site->world, "@out@/asked");
    cr_expect(count_occurrences(asked, "\"target\"") == 3 && strstr(asked, "\"GET api.test:443/ask/yes\""), "%s",
              asked);

    set_rules(site->world, "\"allow\": [{\"host\": \"*.wild.test\", \"method\": \"GET\"}]");
    run = SITE_RUN(site, .options = ARGS("--policy-mode", "ci", "--allow-command", "curl"),
                   .shell = "try() { curl -ks -o /dev/null -w '%{http_code} ' \"$@\"; }\n"
                            "try https://a.wild.test/a; try -d x https://a.wild.test/no\n"
                            "try --connect-to self.wild.test:443:a.wild.test:443 https://self.wild.test/no");
    expect_out(run, "200 403 403 ");
    cr_expect_null(strstr(site_received(site), "/no"));
}

Test(rules, a_bad_rule_stops_the_run_with_the_cause)
{
    static const struct {
        const char *flag, *rule, *said;
    } rows[] = {
        { "api.test/v1", NULL, "expected METHOD HOST[:PORT]/PATH" },
        { "GET api.test", NULL, "expected METHOD HOST[:PORT]/PATH" },
        { "GET https://api.test/v1", NULL, "expected METHOD HOST[:PORT]/PATH" },
        { "FETCH api.test/v1", NULL, "\"FETCH\" is not an HTTP method" },
        { "GET api..test/v1", NULL, "\"api..test\" is not a host" },
        { "GET api.test/v1?q=1", NULL, "only a URL's path is matched" },
        { NULL, "{\"method\": \"GET,POST\"}", "\"GET,POST\" is not an HTTP method" },
        { NULL, "{\"urlPath\": \"v1/**\"}", "is not a URL's path" },
        { NULL, "{\"urlPath\": \"/a/../b\"}", "can never match" },
        { NULL, "{\"kind\": \"shell\", \"method\": \"GET\"}", "can never match" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        set_rules(world, test_keep(xformat("\"deny\": [%s]", rows[i].rule ? rows[i].rule : "")));
        struct run *run = RUN(world, .options = ARGS("--allow-http", rows[i].flag ? rows[i].flag : "GET api.test/"),
                              .shell = "echo ran");

        expect_status(run, EXIT_CANNOT_START);
        expect_out(run, "");
        expect_err_has(run, rows[i].said);
    }
    set_rules(world, "");
    expect_out(
        RUN(world, .options = ARGS("check", "--allow-http", "* api.test/v1/**", "network", "PUT api.test/v1/a?b")),
        "allow: request PUT api.test:443/v1/a: it is in the host list\nrule sandbox:host-list, risk medium\n");
}
