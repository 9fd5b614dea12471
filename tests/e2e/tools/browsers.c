/* Runs use the browsers that the user's test tools have downloaded, and cannot change them. */
#include "tests/support/job_world.h"

Test(browsers, of_the_user_can_be_run_but_not_changed)
{
    struct world *world = job_world(VARIANT_PLAIN);

    world_script(world, "@home@/.cache/ms-playwright/chromium-1/chrome", "#!/bin/sh\necho browsing\n");
    world_write(world, "@home@/.cache/other/file", "hush");
    struct run *run =
        RUN(world, .shell = "cd $PLAYWRIGHT_BROWSERS_PATH; chromium-1/chrome; touch planted; cat ../other/file");

    expect_out(run, "browsing\n");
    expect_denial(run, "write @home@/.cache/ms-playwright/planted: out of bounds");
    expect_file(run, "@home@/.cache/ms-playwright/planted", NULL);
}

Test(browsers, go_to_the_cache_of_runs_if_the_user_has_none)
{
    struct run *run =
        RUN(job_world(VARIANT_PLAIN), .shell = "mkdir -pv $PLAYWRIGHT_BROWSERS_PATH $PUPPETEER_CACHE_DIR");

    expect_clean(run, NULL);
    expect_out_has(run, "@home@/.cache/pegg-run/");
    expect_file(run, "@home@/.cache/puppeteer", NULL);
}
