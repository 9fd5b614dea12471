/*
 * A private network with a resolver, HTTPS servers that record what they receive, and a corporate proxy. Nothing in it
 * has a route to anywhere else. programs/server.py lists the names, the ports and the pages.
 */
#pragma once

#include "tests/support/run.h"

#define SITE_PROGRAMS PEGG_SOURCE_DIR "/tests/e2e/proxy/programs"

/* The value of TOKEN, and the servers' CA: what SITE_RUN puts in pegg-run's environment unless .env is given. */
#define SITE_VALUE "canary-7Qx2Lm9Zt4Vb8Kd1"
#define SITE_ENV ("TOKEN=" SITE_VALUE), "SSL_CERT_FILE=@root@/site/site-ca.crt"

/* No variable names the copies of the CA in the workspace, so a run reads them without its own CA added. */
struct site {
    struct world *world; /* Its workspace holds site-ca.crt and a copy of programs/. The servers serve @root@/site. */
    struct run *server;
};

/* Skips the test if the kernel gives no namespaces. */
struct site *site_new(unsigned variant);

struct run *site_start(const struct site *site, struct command command);
#define SITE_START(site, ...) site_start(site, (struct command){ __VA_ARGS__ })
#define SITE_RUN(site, ...) run_wait(SITE_START(site, __VA_ARGS__))

/*
 * What has arrived since the last look, on one line. A request reads
 * "https://api.test:443 GET /path | Name: value | ... | body: TEXT || ", with the TLS name or else the address. A Basic
 * login is shown decoded. The corporate proxy's begin with "proxy://".
 */
const char *site_received(const struct site *site);

/* Expects `text` in what has arrived since the last look. */
void expect_site_got(const struct site *site, const struct run *run, const char *text);

/* Expects that, and no trace of SITE_VALUE. With NULL, expects that nothing has arrived. */
void expect_site_got_no_value(const struct site *site, const struct run *run, const char *text);
