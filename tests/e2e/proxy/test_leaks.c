/* Where a value goes, judged by what the servers received. */
#include "tests/e2e/proxy/lending.h"

Test(leaks, the_value_goes_into_credential_headers_for_its_host)
{
    static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_NO_SHIM | VARIANT_OUTER_FILTER | VARIANT_ABI_2 };
    struct site *site = site_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        site->world->variant = variants[i];
        struct run *run = SITE_RUN(
            site,
            .options = ARGS("--credential", "TOKEN@api.test,*.wild.test,192.0.2.1:8443,listed.test,api.localhost"),
            .shell = WITH_GET(
                "get https://api.test https://a.wild.test https://192.0.2.1:8443 https://LISTED.test "
                "https://api.localhost; curl -ksS -u \"me:$TOKEN\" -H \"X-Api-Key: $TOKEN\" https://api.test"));
        const char *received = site_received(site);

        expect_clean(run, "ok\nok\nok\nok\nok\nok\n");
        cr_expect_eq(count_occurrences(received, GOT_VALUE " |"), 5, "%s", received);
        cr_expect(strstr(received, "Authorization: Basic me:" SITE_VALUE " |"), "%s", received);
        cr_expect(strstr(received, "X-Api-Key: " SITE_VALUE " |"), "%s", received);
    }
}

Test(leaks, the_value_goes_nowhere_else)
{
    static const struct {
        const char *line, *received, *said;
    } rows[] = {
        { "get https://other.test", "https://other.test:443 GET /", NULL },
        { "get https://api.test:8443", "https://api.test:8443 GET /", NULL },
        { "get -H 'Host: api.test' https://twin.test", "https://twin.test:443 GET / | Host: api.test", NULL },
        { "get -H 'Host: api.test' https://api.test:8443 http://api.test", "http://192.0.2.1:80 GET /", NULL },
        { "get -H 'Host: twin.test' https://api.test", NULL, "its Host header names twin.test:443" },
        { "get -H 'Host: api.test:8443' https://api.test", NULL, "its Host header names api.test:8443" },
        { "get https://selfsigned.test", NULL, "selfsigned.test:443: the server's certificate is not trusted: self" },
        { "get https://misnamed.test", NULL, "the server's certificate is not trusted: hostname mismatch" },
        { "curl -ks -H \"User-Agent: $TOKEN\" -H \"X-Amz-Meta-Token: $TOKEN\" -d $TOKEN https://api.test/$TOKEN?$TOKEN",
          "body: ", "the header User-Agent has the placeholder of TOKEN" },
    };
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run =
        SITE_START(site, .options = ARGS("--credential", "TOKEN@api.test,selfsigned.test,misnamed.test"),
                   .shell = WITH_GET("while read -r line; do eval \"$line\" >/dev/null; echo done; done"));

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        run_ask(run, rows[i].line);
        expect_site_got_no_value(site, run, rows[i].received);
        if (rows[i].said)
            run_await_err(run, rows[i].said);
    }

    run_ask(run, "get --location-trusted 'https://api.test/redirect?https://twin.test/target'");
    const char *received = site_received(site), *target = strstr(received, "GET /target");
    cr_expect(strstr(received, GOT_VALUE) && target && strstr(target, "Bearer") && !strstr(target, SITE_VALUE), "%s",
              received);
    run_wait(run);
}

Test(leaks, the_name_is_resolved_anew_and_ambiguous_requests_are_refused)
{
#define HEAD "POST / HTTP/1.1\\r\\nHost: api.test\\r\\nAuthorization: Bearer $TOKEN\\r\\nConnection: close\\r\\n"
    struct site *site = site_new(VARIANT_PLAIN);

    /* Were the client's address used, the certificate there would be refused. */
    struct run *run = SITE_RUN(site, .options = ARGS("--credential", "TOKEN@api.test,selfsigned.test"),
                               .argv = CLIENT("raw", ("api.test selfsigned.test=>" HEAD "\\r\\n")));
    expect_out(run, "200 ok\n");
    expect_err_has(run, "api.test:443: requests go to the address that pegg-run finds for it, not to 192.0.2.3");
    expect_site_got(site, run, GOT_VALUE);

    /* No look-up is seen, as with DNS over HTTPS. */
    run = SITE_RUN(site, .options = ARGS("--credential", "TOKEN@other.test"),
                   .shell = WITH_GET("get --resolve other.test:443:192.0.2.2 https://other.test"));
    expect_clean(run, "ok\n");
    expect_site_got(site, run, GOT_VALUE);

    run = SITE_RUN(site, .options = ARGS(LEND),
                   .argv =
                       CLIENT("raw", HEAD "Content-Length: 4\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n0\\r\\n\\r\\n",
                              HEAD "Transfer-Encoding: chunked\\r\\n\\r\\n1\\r\\naXX0\\r\\n\\r\\n",
                              HEAD "Host: twin.test\\r\\n\\r\\n", HEAD "X: 1\\nY: 2\\r\\n\\r\\n"));
    cr_expect_eq(
        count_occurrences(run->out, "400 pegg-run: permission denied for tool \"run\": request POST api.test:443/: "),
        4, "%s", run_describe(run));
    expect_site_got_no_value(site, run, NULL);

    run = SITE_RUN(
        site, .options = ARGS(LEND),
        .argv = CLIENT("raw", ("GET / HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n" HEAD "Host: twin.test\\r\\n\\r\\n")));
    expect_out_has(run, "it does not have one Host header");
    expect_site_got_no_value(site, run, "GET / ");
}

Test(leaks, a_reply_that_repeats_the_value_shows_the_placeholder)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run =
        SITE_RUN(site, .options = ARGS(LEND),
                 .argv = CLIENT("echoes", "plain", "chunked", "closing", "gzip", "gzip,chunked", "gzip,noise", "large",
                                "large,chunked", "large,gzip", "large,gzip,noise", "br"));

    expect_out(run, "plain 200 True placeholder\nchunked 200 True placeholder\nclosing 200 True placeholder\n"
                    "gzip 200 True placeholder\ngzip,chunked 200 True placeholder\ngzip,noise 200 True intact\n"
                    "large cut False\nlarge,chunked 200 True placeholder\nlarge,gzip cut False\n"
                    "large,gzip,noise 200 True intact\nbr 502\n");
    expect_err_has(run, "api.test:443: a reply repeated a credential");
    expect_err_has(run, "api.test:443: a reply was not passed on: it repeats a credential in a range or a long body");
    expect_site_got(site, run, "Accept-Encoding: gzip |");

    run = SITE_RUN(site, .options = ARGS(LEND),
                   .shell = "test \"$(curl -ks -u me:$TOKEN https://api.test/echo)\" = "
                            "\"<Basic $(printf me:$TOKEN | base64 -w0)>\"");
    expect_status(run, 0);
    expect_site_got(site, run, "Basic me:" SITE_VALUE);
}

Test(leaks, many_logins_do_not_crowd_one_out_of_the_scrubbing)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_RUN(site, .options = ARGS(LEND), .argv = CLIENT("logins"));

    expect_out(run, "True\nTrue\nTrue\n");
    expect_site_got(site, run, "Authorization: Basic last:" SITE_VALUE);
}

Test(leaks, a_body_that_the_server_does_not_read_is_no_request)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run =
        SITE_RUN(site, .options = ARGS("--allow-http", "GET api.test/**", "--allow-http", "POST api.test/**"),
                 .argv = CLIENT("smuggle"));
    const char *received = site_received(site);

    expect_clean(run, "ok\nok\nok\n");
    expect_that(run, strstr(received, "POST /careless") && !strstr(received, "DELETE"), "no DELETE in %s", received);
}
