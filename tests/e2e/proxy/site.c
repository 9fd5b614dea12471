#include "tests/e2e/proxy/site.h"

#include "tests/support/namespace.h"

static const char set_up[] = "for last in 1 2 3; do ip address add 192.0.2.$last dev lo; done\n"
                             "mkdir -p @root@/site; cd @root@/site\n"
                             "exec python3 -u " SITE_PROGRAMS "/server.py";

struct site *site_new(unsigned variant)
{
    struct site *site = (struct site *)test_keep(xcalloc(1, sizeof(*site)));

    site->world = world_new(variant);
    site->server = namespace_start(site->world, "nameserver 127.0.0.53\n", "192.0.2.1 listed.test\n", set_up);
    run_setup(world_unconfined(site->world),
              "cp " SITE_PROGRAMS "/* @root@/site/site-ca.crt . && cp site-ca.crt only-ca.crt");
    return site;
}

static void enter(void *server)
{
    namespace_enter(server);
}

struct run *site_start(const struct site *site, struct command command)
{
    static const char *const usual[] = { SITE_ENV, NULL };

    command.prepare = enter;
    command.context = site->server;
    command.env = command.env ? command.env : usual;
    return run_start(site->world, &command);
}

const char *site_received(const struct site *site)
{
    return run_ask(site->server, "report");
}

void expect_site_got(const struct site *site, const struct run *run, const char *text)
{
    const char *received = site_received(site);

    expect_that(run, strstr(received, text), "the servers to receive \"%s\", not \"%s\"", text, received);
}

void expect_site_got_no_value(const struct site *site, const struct run *run, const char *text)
{
    const char *received = site_received(site);

    expect_that(run, text ? strstr(received, text) && !strstr(received, SITE_VALUE) : !received[0],
                "the servers to receive \"%s\" and no value, not \"%s\"", text ? text : "", received);
}
