/* What a credential leaves as it was, and the life of the proxy. */
#include <signal.h>

#include "proc/tree.h"
#include "tests/e2e/proxy/lending.h"
#include "tests/support/namespace.h"

static void note_proxy(const struct process *process, void *context)
{
    if (str_eq(process->name, "pegg-proxy"))
        *(pid_t *)context = process->pid;
}

static pid_t proxy_of(const struct run *run)
{
    pid_t found = 0;

    tree_walk(run->pid, note_proxy, &found);
    return found;
}

static const char *proc_text(const struct site *site, pid_t pid, const char *name)
{
    return run_setup(world_unconfined(site->world), test_keep(xformat("cat /proc/%d/%s | tr '\\0' ' '", pid, name)));
}

static void expect_gone(pid_t pid)
{
    struct process process;

    for (int64_t end = monotonic_ms() + 10000; process_describe(pid, &process) == 0 && !process.is_zombie; usleep(1000))
        cr_assert_lt(monotonic_ms(), end, "the proxy outlived its run");
}

Test(others, a_credential_changes_nothing_for_other_hosts)
{
    struct site *site = site_new(VARIANT_PLAIN);

    /* The server's own CA is the only one trusted here, so none of these was read on its way. */
    struct run *run = SITE_RUN(site, .options = ARGS(LEND),
                               .shell = "get() { curl -sS --cacert only-ca.crt -w '%{remote_ip}\\n' \"$@\"; }\n"
                                        "get https://other.test https://api.test:8443 http://api.test\n"
                                        "get -w '' https://twin.test https://192.0.2.1; ! get -s https://api.test");
    expect_out(run, "ok\n192.0.2.2\nok\n192.0.2.1\nok\n192.0.2.1\nok\nok\n127.0.0.1\n");

    run = SITE_RUN(site, .options = ARGS("--no-shim", LEND, "--credential", "TOKEN@localhost:9443,api.test:9443"),
                   .argv = CLIENT("datagram", "write", "+", "reconnect", "+", "own_server"));
    expect_out_has(run, "quic\nEINPROGRESS ok EISCONN\n200\n9443 True\n");
    expect_err_has(run, "localhost:9443 leads to a server of the run's own, which is lent nothing");
    expect_site_got(site, run, GOT_VALUE);

    run = SITE_RUN(site, .options = ARGS(LEND, "--allow-host", "twin.test"),
                   .shell = WITH_GET("get https://api.test; get https://twin.test; "
                                     "get --connect-to api.test:443:twin.test:443 https://api.test"));
    expect_denial(run, "look up api.test: not in the host list");
    expect_site_got_no_value(site, run, "https://twin.test:443 GET /");
}

Test(others, a_credential_leaves_look_ups_as_they_are)
{
    struct site *site = site_new(VARIANT_PLAIN);

    expect_clean(SITE_RUN(site, .options = ARGS(LEND), .argv = CLIENT("look_ups")),
                 "True\nTrue\nTrue\n300\n1 True\n1 True\n");
}

Test(others, the_proxy_lives_only_as_long_as_a_run_that_needs_it)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_START(site, .options = ARGS("--allow-host", "api.test"), .shell = "echo up; cat");

    run_await(run, "up\n");
    cr_expect_eq(proxy_of(run), 0);
    expect_clean(run_wait(run), "up\n");

    for (int killed = 0; killed < 2; killed++) {
        run = SITE_START(site, .options = ARGS(LEND), .shell = WITH_GET("get https://api.test; cat"));
        run_await(run, "ok\n");
        pid_t proxy = proxy_of(run);
        cr_assert_gt(proxy, 0);
        cr_expect(strstr(proc_text(site, proxy, "status"), "CapEff:\t0000000000000000\n"));
        cr_expect(strstr(proc_text(site, proxy, "status"), "NoNewPrivs:\t1\n"));
        cr_expect_null(strstr(proc_text(site, proxy, "cmdline"), SITE_VALUE));
        /* Only the test's own four ports listen, so there is nothing for another process to connect to. */
        expect_out(SITE_RUN(site, .native = true, .shell = "ss -Hltx | wc -l"), "4\n");
        if (killed)
            kill(run->pid, SIGKILL);
        run_wait(run);
        expect_gone(proxy);
    }
}

Test(others, a_killed_proxy_fails_the_request_and_leaks_nothing)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_START(site, .options = ARGS(LEND),
                                 .shell = WITH_GET("get -N https://api.test/events; echo cut $?; read go; "
                                                   "get https://api.test/later; echo refused $?"));

    run_await(run, "data: first\n");
    expect_site_got(site, run, GOT_VALUE);
    pid_t proxy = proxy_of(run);
    cr_assert_gt(proxy, 0);
    kill(proxy, SIGKILL);
    expect_gone(proxy);
    run_send(run, "go\n");
    run_wait(run);
    expect_out_has(run, "cut 56\n");
    expect_out_has(run, "refused 7\n");
    expect_err_has(run, "pegg-proxy has died");
    expect_err_lacks(run, SITE_VALUE);
    expect_site_got_no_value(site, run, NULL);
}

/* In KiB. */
static long peak_memory(const struct site *site, pid_t pid)
{
    const char *line = strstr(proc_text(site, pid, "status"), "VmHWM:");

    cr_assert_not_null(line);
    return strtol(line + strlen("VmHWM:"), NULL, 10);
}

Test(others, large_bodies_pass_in_flat_memory)
{
    struct site *site = site_new(VARIANT_PLAIN);

    world_mark(site->world, "@size@", "%d", test_size(12, 1024));
    struct run *run = SITE_START(site, .options = ARGS(LEND), .seconds = 600,
                                 .shell = "for size in 1 @size@; do python3 -S client.py bulk $size; read go; done");
    run_await(run, "True\nTrue\nTrue\n");
    long before = peak_memory(site, proxy_of(run));
    run_send(run, "go\n");
    run_await(run, "True\nTrue\nTrue\n");
    cr_expect(product_is_sanitized() || peak_memory(site, proxy_of(run)) - before < 4096);
    run_send(run, "go\n");
    expect_clean(run_wait(run), NULL);
}
