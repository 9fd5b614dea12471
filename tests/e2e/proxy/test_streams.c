/* What must go on working through the proxy, and its limits. */
#include "tests/e2e/proxy/lending.h"

Test(streams, events_websockets_and_kept_connections_work)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_RUN(site, .options = ARGS(LEND), .argv = CLIENT("events", "+", "kept", "+", "websocket"));

    expect_err_has(run, "api.test:443: a reply repeated a credential");
    expect_out(run, "b'data: first\\n\\n' b'data: second\\n\\n'\nb'data: first\\n\\n' b'data: second\\n\\n'\n"
                    "1,,3,1,1,413\n101\nTrue\ncan\n");
    cr_expect_eq(count_occurrences(site_received(site), GOT_VALUE), 11);

    run = SITE_RUN(
        site, .options = ARGS(LEND),
        .argv = CLIENT("raw",
                       "GET /count HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n"
                       "GET /count HTTP/1.1\\r\\nHost: api.test\\r\\nConnection: close\\r\\n\\r\\n",
                       "PUT / HTTP/1.1\\r\\nHost: api.test\\r\\nExpect: 100-continue\\r\\nConnection: close\\r\\n"
                       "Transfer-Encoding: chunked\\r\\n\\r\\n1;x=y\\r\\na\\r\\n0\\r\\nX-Sum: 1\\r\\n\\r\\n"));
    expect_clean(run, "200 2\n100 ok\n");
    expect_site_got(site, run, "trailer X-Sum: 1 | body: a");
}

Test(streams, a_reply_that_ends_with_a_reset_does_not_pass_for_whole)
{
    struct site *site = site_new(VARIANT_PLAIN);

    /* Read with and without TLS, and passed on unread. curl's 56 is a failure to receive. */
    expect_out(SITE_RUN(site, .options = ARGS("--allow-http", "GET api.test/**"),
                        .shell = "for url in http://api.test https://api.test; do "
                                 "curl -kso /dev/null $url/reset; echo $?; done"),
               "56\n56\n");
    expect_out(SITE_RUN(site, .options = ARGS("--credential", "TOKEN@api.test:80"),
                        .shell = "curl -so /dev/null http://api.test/reset; echo $?"),
               "56\n");
}

Test(streams, many_connections_are_open_at_once)
{
    struct site *site = site_new(VARIANT_PLAIN);

    world_mark(site->world, "@size@", "%d", test_size(20, 200));
    expect_clean(SITE_RUN(site, .options = ARGS(LEND), .argv = CLIENT("crowd", "@size@")), "@size@\n");
    cr_expect_eq((int)count_occurrences(site_received(site), GOT_VALUE), test_size(20, 200));
}

Test(streams, an_upstream_proxy_is_used)
{
#define PROXIED(...) \
    ARGS(SITE_ENV, "https_proxy=http://me:pw@proxy.test:3128", "http_proxy=proxy.test:3128", __VA_ARGS__)
    struct site *site = site_new(VARIANT_PLAIN);

    /* A client that heeds the variables, one that does not, and a host that is not opened up. */
    struct run *run = SITE_RUN(site, .options = ARGS("--credential", "TOKEN@far.test,api.test"), .env = PROXIED("X=1"),
                               .shell = WITH_GET("get https://far.test; get --noproxy '*' https://api.test; "
                                                 "curl -sS --cacert only-ca.crt https://other.test"));
    const char *received = site_received(site);
    expect_clean(run, "ok\nok\nok\n");
    cr_expect_eq(count_occurrences(received, GOT_VALUE), 2, "%s", received);
    cr_expect_eq(count_occurrences(received, " CONNECT "), 3, "%s", received);
    cr_expect(strstr(received, "CONNECT far.test:443 | Host: far.test:443 | Proxy-Authorization: Basic me:pw"), "%s",
              received);

    run = SITE_RUN(site, .options = ARGS(LEND, "--credential", "TOKEN@localhost"), .env = PROXIED("no_proxy=api.test"),
                   .shell = WITH_GET("get https://api.test; get --noproxy '*' https://localhost"));
    received = site_received(site);
    expect_clean(run, "ok\nok\n");
    cr_expect(count_occurrences(received, GOT_VALUE) == 2 && !strstr(received, "CONNECT"), "%s", received);

    run = SITE_RUN(
        site, .env = PROXIED("X=1"),
        .options = ARGS("--allow-host", "proxy.test", "--allow-host", "twin.test", "--allow-http", "GET far.test/a"),
        .shell = "curl -ks -o /dev/null -o /dev/null -o /dev/null -o /dev/null -o /dev/null -o /dev/null "
                 "-w '%{http_code} ' https://far.test/a https://far.test/b http://far.test/a http://far.test/b "
                 "https://twin.test/a https://other.test/b");
    received = site_received(site);
    expect_out(run, "200 403 200 403 200 000 ");
    expect_denial(run, "connect other.test:443: not in the host list");
    cr_expect(strstr(received, "proxy://192.0.2.2:3128 GET http://far.test/a") && !strstr(received, "/b"), "%s",
              received);
}

Test(streams, oversized_heads_and_stalled_peers_meet_the_limits)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_RUN(site, .options = ARGS(LEND),
                               .shell = WITH_GET("for size in 60000 66000; do get -H \"X: $(printf %0${size}d 0)\" "
                                                 "-w '%{http_code}\\n' https://api.test; done; "
                                                 "get -w '%{http_code}\\n' https://api.test/oversized"));

    expect_out_has(run, "ok\n200\n");
    expect_out_has(run, "its head is over 64 KiB\n431\n");
    expect_out_has(run, "its head is over 64 KiB\n502\n");

    /* One limit holds for the handshakes too, so it is not made as short as it could be. */
    world_write(site->world, "stall",
                "GET /stall HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n\n"
                "GET / HTTP/1.1\\r\\nHost: api\n"
                "PUT / HTTP/1.1\\r\\nHost: api.test\\r\\nContent-Length: 2\\r\\n\\r\\na\n");
    run = SITE_RUN(site, .options = ARGS(LEND), .env = ARGS(SITE_ENV, "PEGG_PROXY_TIMEOUT=2"),
                   .shell = "xargs -d '\\n' -n 1 -P 3 python3 -S client.py raw <stall | sort | cut -d '(' -f 1");
    expect_out(run, "408 pegg-run: api.test:443: the client stalled for 2 seconds \n"
                    "408 pegg-run: api.test:443: the client stalled for 2 seconds \n"
                    "504 pegg-run: api.test:443: the server stalled for 2 seconds \n");

    run = SITE_RUN(site, .options = ARGS(LEND), .env = ARGS(SITE_ENV, "PEGG_PROXY_TIMEOUT=soon"), .shell = "echo ran");
    expect_status(run, EXIT_CANNOT_START);
    expect_err_has(run, "PEGG_PROXY_TIMEOUT is \"soon\"; expected seconds");
}

Test(streams, a_client_that_cannot_be_served_gets_a_line_that_says_why)
{
    static const struct {
        const char *line, *said;
    } rows[] = {
        { "openssl s_client -alpn h2 -connect api.test:443 </dev/null", "api.test:443: the client insists on HTTP/2" },
        { "curl -k --pinnedpubkey sha256//AAAA https://api.test", "no request: it may pin certificates" },
        { "curl --cacert only-ca.crt https://api.test", "it may pin certificates, or not trust the run's CA" },
        { "curl --http2-prior-knowledge http://other.test", "the client insists on HTTP/2, and" },
    };
    struct site *site = site_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run =
            SITE_RUN(site, .options = ARGS(LEND, "--allow-host", "api.test", "--allow-http", "* other.test/**"),
                     .shell = rows[i].line);

        expect_err_has(run, rows[i].said);
        expect_site_got_no_value(site, run, NULL);
    }
}
