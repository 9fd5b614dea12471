#include "run/environment.h"
#include "tests/unit/places/site.h"

struct row {
    const char *given, *kept; /* NULL: it is gone. */
};

static void expect_rows(struct site *site, const struct row rows[], size_t count)
{
    AUTO_STRLIST struct strlist inherited = { 0 };
    AUTO_STRLIST struct strlist built = { 0 };

    site_start(site);
    for (size_t i = 0; i < count; i++)
        if (rows[i].given)
            strlist_add(&inherited, rows[i].given);
    environment_build(&site->config, site->places, inherited.items, "/shim.so", &built);
    for (size_t i = 0; i < count; i++) {
        const char *entry = rows[i].given ?: rows[i].kept;
        size_t found = 0;

        for (size_t n = 0; n < built.count; n++)
            found += strncmp(built.items[n], entry, strcspn(entry, "=") + 1) == 0;
        cr_expect_eq(found, rows[i].kept ? 1 : 0, "%s", entry);
        if (rows[i].kept)
            cr_expect(strlist_has(&built, world_expand(site->world, rows[i].kept)), "%s", rows[i].kept);
    }
}

#define KEPT(entry)  \
    {                \
        entry, entry \
    }

Test(environment, loses_credentials_and_handles)
{
    static const struct row rows[] = {
        KEPT("PATH=/bin"),
        KEPT("PWD=/a"),
        KEPT("GIT_AUTHOR_NAME=Me"),
        KEPT("KEYBOARD=us"),
        KEPT("TOKENIZERS_PARALLELISM=1"),
        KEPT("GIT_CONFIG_KEY_0=http.extraHeader"),
        KEPT("REMOTE=ssh://git@host/a"),
        KEPT("BRANCH=sk-make-the-tests-pass-again"),
        KEPT("PASSED_TOKEN=a"),
        KEPT("AUTH_URL=http://localhost:3000/api/auth"),
        KEPT("CACHE_KEY_PREFIX=app"),
        KEPT("JWT_EXPIRES_IN=7d"),
        KEPT("NEXT_PUBLIC_STRIPE_KEY=pk_live_0123456789abcdefABCDEF01"),
        KEPT("VITE_ANON_KEY=eyJhbGciOiJIUzI1NiJ9.eyJyb2xlIjoiYW5vbiJ9.0123456789abcdefABCDEF"),
        KEPT("COREPACK_INTEGRITY_KEYS={\"npm\":[{\"keyid\":\"SHA256:jl3b\",\"key\":\"MFkwEwYHKoZIzj0CAQ==\"}]}"),
        { "SERVICE=eyJhbGciOiJIUzI1NiJ9.eyJyb2xlIjoiYW5vbiJ9.0123456789abcdefABCDEF", NULL },
        { "VITE_GITHUB_TOKEN=ghp_0123456789abcdefABCDEF", NULL },
        { "NEXT_PUBLIC_CLIENT_SECRET=a", NULL },
        { "SLACK_WEBHOOK_URL=https://host/a", NULL },
        { "SAS_TOKEN_URL=https://host/a?sv=b", NULL },
        { "AWS_ACCESS_KEY_ID=a", NULL },
        { "GITHUB_TOKEN=a", NULL },
        { "AWS_SECRET_ACCESS_KEY=a", NULL },
        { "OPENAI_API_KEY=a", NULL },
        { "PGPASSWORD=a", NULL },
        { "MYSQL_PWD=a", NULL },
        { "npm_config__authToken=a", NULL },
        { "SSH_AUTH_SOCK=/a", NULL },
        { "DBUS_SESSION_BUS_ADDRESS=a", NULL },
        { "INNOCENT=ghp_0123456789abcdefABCDEF", NULL },
        { "HEADER=AUTHORIZATION: basic a", NULL },
        { "DATABASE=jdbc:mysql://host/db?user=me&password=a", NULL },
        { "MAVEN_OPTS=-Da=http://me:a@host", "MAVEN_OPTS=-Da=http://host -Duser.home=@cache@/maven" },
        { "NPM_CONFIG_CACHE=/mine", NULL },
        { "no equals sign", NULL },
        { "GIT_CONFIG_VALUE_0=Authorization: Bearer 0123456789abcdefABC", "GIT_CONFIG_VALUE_0=" },
        { "https_proxy=http://me:a@proxy:8", "https_proxy=http://proxy:8" },
        { "TMPDIR=/tmp", "TMPDIR=@temp@" },
        { "CARGO_HOME=/mine", "CARGO_HOME=@cache@/cargo" },
        { "GOCACHE=/mine", "GOCACHE=/chosen" },
        { "PEGG_SANDBOX=0", "PEGG_SANDBOX=1" },
        { "LD_PRELOAD=libasan.so", "LD_PRELOAD=libasan.so:/shim.so" },
    };
    struct site *site = site_new();

    site_setenv(site, "MAVEN_OPTS", "-Da=http://me:a@host");
    strlist_add(&site->config.env, "PASSED_TOKEN");
    strlist_add(&site->config.env, "ABSENT");
    strlist_add(&site->config.env, "GOCACHE=/chosen");
    expect_rows(site, rows, ARRAY_LEN(rows));
}

Test(environment, is_minimal_for_a_server)
{
    static const struct row rows[] = {
        KEPT("PATH=/bin"),     KEPT("LC_ALL=C"),        KEPT("HTTPS_PROXY=http://p"),
        { "EDITOR=vi", NULL }, { NULL, "OWN_TOKEN=a" }, { NULL, "npm_config_cache=@cache@/npm" },
    };
    struct site *site = site_new();

    site->config.policy.mcp_server = "files";
    strlist_add(&site->config.env, "OWN_TOKEN=a");
    expect_rows(site, rows, ARRAY_LEN(rows));
}
