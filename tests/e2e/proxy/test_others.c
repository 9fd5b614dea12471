/* What a credential leaves as it was. */
#include "tests/e2e/proxy/site.h"

Test(others, a_run_with_nothing_to_inspect_starts_no_proxy)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct run *run = SITE_RUN(site, .shell = "curl -sS -w '%{remote_ip}' -H 'X-Test: 1' https://api.test/");

    expect_clean(run, "ok\n192.0.2.1");
    expect_site_got(site, run, "https://api.test:443 GET / | Host: api.test");
}
