#include <fcntl.h>

#include "common/path.h"
#include "secrets/settings_text.h"
#include "tests/unit/places/site.h"

static const char *start_for_cache(struct site *site)
{
    site_start(site);
    return world_path(site->world, "@cache@");
}

Test(caches, one_for_each_workspace_and_server)
{
    struct site *site = site_new();
    const char *first = start_for_cache(site);

    cr_expect(path_within(first, world_path(site->world, "@home@/.cache/pegg-run")));
    cr_expect_str_eq(start_for_cache(site), first);
    site->config.policy.mcp_server = "project";
    cr_expect_str_neq(start_for_cache(site), first);
    site->config.policy.mcp_server = NULL;
    site->config.workspace = (char *)world_path(site->world, "@out@/project");
    cr_expect_str_neq(start_for_cache(site), first);
    cr_expect_eq(site_facts(site, FILE_LIST, first).zone, ZONE_OUTSIDE);
}

Test(caches, go_some_time_after_their_workspace)
{
    static const struct {
        const char *workspace;
        bool exists, is_old;
    } rows[] = { { "@out@/kept", true, true }, { "@out@/recent", false, false }, { "@out@/gone", false, true } };
    struct site *site = site_new();
    const char *caches[ARRAY_LEN(rows)];

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        site->config.workspace = (char *)world_path(site->world, rows[i].workspace);
        if (rows[i].exists)
            world_folder(site->world, rows[i].workspace);
        caches[i] = start_for_cache(site);
        world_write(site->world, "@cache@/npm/file", "");
        if (rows[i].is_old)
            utimensat(AT_FDCWD, world_path(site->world, "@cache@.owner"), (struct timespec[2]){ 0 },
                      AT_SYMLINK_NOFOLLOW);
    }
    site->config.workspace = site->config.cwd;
    site_start(site);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(world_exists(site->world, caches[i]), rows[i].exists || !rows[i].is_old, "%s", caches[i]);
}

static void expect_cache_in_temp(struct site *site)
{
    const char *cache = start_for_cache(site);

    cr_expect_str_eq(cache, places_temp(site->places));
}

Test(caches, fall_back_to_the_temp_folder)
{
    struct site *site = site_new();

    site->config.policy.agent = AGENT_EXPLORER;
    expect_cache_in_temp(site);
    site->config.policy.agent = AGENT_NONE;
    site->config.workspace = site->config.home;
    expect_cache_in_temp(site);
    cr_expect_not(world_exists(site->world, "@home@/.cache"));

    site->config.workspace = site->config.cwd;
    site_start(site);
    cr_assert_eq(unlink(world_path(site->world, "@cache@.owner")), 0);
    world_symlink(site->world, "@cache@.owner", "someone else");
    expect_cache_in_temp(site);

    site->config.home = (char *)world_path(site->world, "@root@/missing");
    expect_cache_in_temp(site);
    cr_expect_not(world_exists(site->world, "@root@/missing"));
}

Test(caches, a_check_makes_nothing)
{
    struct site *site = site_new();
    struct error error;

    world_write(site->world, "@home@/.npmrc", "registry=http://a/\n");
    const char *before = world_tree(site->world, "@root@", TREE_CONTENT);
    cr_assert_eq(places_open(&site->config, false, &site->places, &error), 0);
    cr_expect_str_eq(world_tree(site->world, "@root@", TREE_CONTENT), before);
    site_end(site);
}

static const char *copy_text(const struct site *site, const char *name)
{
    const char *copy = places_settings_copy(site->places, world_path(site->world, name));

    cr_assert_not_null(copy, "%s", name);
    return copy;
}

Test(caches, settings_follow_the_users_own)
{
    struct site *site = site_new();

    world_write(site->world, "@home@/.npmrc", "cafile=@out@/ca.pem\n//a/:_authToken=hush\n");
    world_write(site->world, "@out@/ca.pem", "");
    world_write(site->world, "@home@/.cargo/config.toml", "[net]\nretry = 1\n");
    world_write(site->world, "@home@/.yarnrc", "registry \"http://a/\"\n");
    world_write(site->world, "@home@/.yarnrc.yml", "npmAuthToken: hush\n");
    site_start(site);
    cr_expect_str_eq(world_read(site->world, site_variable(site, "npm_config_userconfig")),
                     world_expand(site->world, "cafile=@out@/ca.pem\n"));
    cr_expect_str_eq(copy_text(site, "@cache@/cargo/config.toml"), "[net]\nretry = 1\n");
    cr_expect_eq(site_facts(site, FILE_READ, "@out@/ca.pem").zone, ZONE_BASELINE);
    cr_expect_str_eq(copy_text(site, "@home@/.yarnrc"), "registry \"http://a/\"\n");
    cr_expect_str_eq(copy_text(site, "@home@/.yarnrc.yml"), "");
    cr_expect_eq(site_facts(site, FILE_READ, "@home@/.yarnrc.yml").zone, ZONE_OUTSIDE);

    cr_assert_eq(unlink(world_path(site->world, "@home@/.cargo/config.toml")), 0);
    site_grant(site, &site->config.read_grants, "@home@/.npmrc");
    site_grant(site, &site->config.read_grants, "@home@/.yarnrc.yml");
    site_start(site);
    cr_expect_null(places_settings_copy(site->places, world_path(site->world, "@home@/.yarnrc.yml")));
    cr_expect_str_eq(copy_text(site, "@cache@/cargo/config.toml"), "");
    cr_expect(strstr(world_read(site->world, site_variable(site, "npm_config_userconfig")), "hush"));

    site->config.read_grants.count = 0;
    site_start(site);
    cr_expect_not(strstr(world_read(site->world, site_variable(site, "npm_config_userconfig")), "hush"));
}

Test(caches, what_earlier_runs_left_in_the_place_of_settings_is_replaced)
{
    struct site *site = site_new();

    world_write(site->world, "@out@/config.toml", "the user's");
    site_start(site);
    world_symlink(site->world, "@cache@/cargo", "@out@");
    world_symlink(site->world, "@cache@/gradle/gradle.properties", "@out@/config.toml");
    world_write(site->world, "@cache@/maven/.m2/settings.xml", "<settings>old</settings>");
    world_write(site->world, "@home@/.cargo/config.toml", "a = 1\n");
    site_start(site);
    cr_expect_str_eq(world_read(site->world, "@out@/config.toml"), "the user's");
    cr_expect_str_eq(world_read(site->world, "@cache@/cargo/config.toml"), "");
    cr_expect_str_eq(world_read(site->world, "@cache@/gradle/gradle.properties"), "");
    cr_expect_str_eq(copy_text(site, "@cache@/maven/.m2/settings.xml"), "<settings/>\n");
}

Test(caches, settings_lose_their_credentials)
{
    static const struct {
        const char *text, *clean;
    } rows[] = {
        { "registry=https://r/\r\n@a:registry=https://s/", "registry=https://r/\n@a:registry=https://s/\n" },
        { "//r/:_authToken=hush\n//r/:_password=hush\n_auth = hush\nx=1\n", "x=1\n" },
        { "# token=hush\n; hush\nx=1\n", "x=1\n" },
        { "proxy=http://me:hush@p:8/\n", "proxy=http://p:8/\n" },
        { "[global]\nextra-index-url =\n  https://hush@a/\n", "[global]\nextra-index-url =\n  https://a/\n" },
        { "[registries.auth]\ntoken = \"\"\"\nhush\n\"\"\"\nindex = \"i\"\n", "[registries.auth]\nindex = \"i\"\n" },
        { "a = { index = \"i\", \"token\" = \"hush\" }\n", "" },
        { "credential-provider = [\n  \"hush\",\n]\nx = 1\n", "x = 1\n" },
        { "signingKey=hush\\\nhush\nsystemProp.http.proxyPassword hush\nx=1\n", "x=1\n" },
        { "x=ghp_0123456789abcdefHUSH\n", "" },
        { "credentials \"h\" { # note\ntoken = \"}hush\"\nmore = { a = \"hush\" }\n}\nx = 1\n", "x = 1\n" },
        { "password=hush{\nx=1\n", "x=1\n" },
        { "plugin_cache_dir = \"/c\"\nx = 1\n", "x = 1\n" },
        { "---\nBUNDLE_PATH: \"v\"\nBUNDLE_NEXUS: \"hush\"\nBUNDLE_PATH__IO: hush\n", "---\nBUNDLE_PATH: \"v\"\n" },
        { "---\nBUNDLE_BUILD__A___B: --x\nBUNDLE_BUILD__A__ORG: hush\nBUNDLE_BUILD__C: --key=hush",
          "---\nBUNDLE_BUILD__A___B: --x\n" },
        { "---\r\nBUNDLE_HTTPS://A/: hush\r\nBUNDLE_MIRROR__ALL: http://a:hush@m/\r\n",
          "---\nBUNDLE_MIRROR__ALL: http://m/\n" },
        { "<c><apikeys><add key=\"u\" value=\"hush\"/></apikeys><add key=\"u\" value=\"v\"/></c>",
          "<c><add key=\"u\" value=\"v\"/></c>" },
        { "<c><add value='hush' key = 'http_proxy.password' /><add key=\"globalPackagesFolder\"/></c>", "<c></c>" },
        { "<s><servers><server><id>hush</id></server></servers><mirrors/></s>", "<s><mirrors/></s>" },
        { "<p><!-- hush --><password/><host>h</host><password>hush</password></p>", "<p><host>h</host></p>" },
        { "<url>http://a:hush@h/</url><repo.token>hush", "<url>http://h/</url>" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_BUF struct buf clean = { 0 };
        char first = rows[i].text[0];

        (first == '<'   ? settings_filter_xml
         : first == '-' ? settings_filter_bundler
                        : settings_filter_lines)(rows[i].text, &clean);
        cr_expect_str_eq(buf_str(&clean), rows[i].clean, "row %zu: %s", i, buf_str(&clean));
    }
}
