/* Real loaders read the masked file with no flags, and find the kept values as they do in the user's own. */
#include "tests/support/dotenv_project.h"

#define PACKAGES PEGG_SOURCE_DIR "/build/npm/node_modules"
#define NAMES "PORT API_URL VITE_TITLE NEXT_PUBLIC_NAME API_TOKEN DATABASE_URL SIGNING_KEY canary"
#define NODE_SHOWS "for (const name of \"" NAMES "\".split(\" \")) console.log(process.env[name] ?? \"\")"
#define SHELL_SHOWS "set -a; . ./.env; printenv " NAMES "; true"

static const char *const loaders[] = {
    "node -e 'require(\"dotenv\").config({ quiet: true }); " NODE_SHOWS "'",
    "node -e 'require(\"dotenv-expand\").expand(require(\"dotenv\").config({ quiet: true })); " NODE_SHOWS "'",
    "node --env-file .env -e '" NODE_SHOWS "'",
    ("python3 -c 'import dotenv, os; dotenv.load_dotenv(\".env\")\nfor name in \"" NAMES
     "\".split(): print(os.getenv(name, \"\"))'"),
    "sh -c '" SHELL_SHOWS "'",
    "bash -c '" SHELL_SHOWS "'",
    "busybox sh -c '" SHELL_SHOWS "'",
};

Test(loaders, each_gets_the_settings_and_no_secret)
{
    struct world *clean = dotenv_project(world_new(VARIANT_PLAIN), false);
    struct world *windows = dotenv_project(world_new(VARIANT_NO_SHIM), true);
    const char *const *env = ARGS("PATH=/usr/bin:/bin:/usr/local/bin");

    run_setup(clean, "mkdir node_modules; cp -r " PACKAGES "/dotenv " PACKAGES "/dotenv-expand node_modules");
    run_setup(windows, "mkdir node_modules; cp -r " PACKAGES "/dotenv " PACKAGES "/dotenv-expand node_modules");
    for (size_t i = 0; i < ARRAY_LEN(loaders); i++) {
        struct run *native = RUN(clean, .shell = loaders[i], .env = env, .native = true);
        const char *secrets = strstr(native->out, "ghp_canary");

        cr_assert(secrets, "%s", run_describe(native));
        const char *expected = test_keep(xformat("%.*sghp_pegg-masked", (int)(secrets - native->out), native->out));
        struct run *run = RUN(i % 2 ? windows : clean, .shell = loaders[i], .env = env);

        expect_status(run, 0);
        expect_out_has(run, expected);
        expect_out_has(run, "\npostgres://user:pegg-masked@pegg-masked.invalid/0\npegg-masked");
        expect_out_lacks(run, "canary");
        expect_err(run, MASKED_LINE);
    }
}

Test(loaders, one_that_trusts_the_size_from_stat_gets_it_all)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), true);

    expect_out(RUN(world, .argv = ARGS("perl", "-e",
                                       "$size = -s '.env'; open F, '.env'; print sysread(F, $text, $size) == $size, "
                                       "sysread(F, $more, 1), $text =~ /My shop'/")),
               "101");
}
