#include "proc/parts.h"
#include "tests/unit/places/site.h"

Test(zones, the_system_and_the_workspace)
{
    static const struct zone_row rows[] = {
        { "@ws@", FILE_LIST, ZONE_WORKSPACE },
        { "@ws@/a/b", FILE_CREATE, ZONE_WORKSPACE },
        { "@ws@-backup/a", FILE_READ, ZONE_OUTSIDE },
        { "@out@", FILE_LIST, ZONE_OUTSIDE },
        { "@home@", FILE_LIST, ZONE_OUTSIDE },
        { "@home@/notes", FILE_READ, ZONE_OUTSIDE },
        { "@root@", FILE_LIST, ZONE_ABOVE },
        { "@root@", FILE_METADATA, ZONE_OUTSIDE },
        { "@root@/file", FILE_READ, ZONE_OUTSIDE },
        { "/", FILE_LIST, ZONE_ABOVE },
        { "/tmp", FILE_LIST, ZONE_ABOVE },
        { "/usr/bin/env", FILE_EXECUTE, ZONE_BASELINE },
        { "/usrx", FILE_READ, ZONE_OUTSIDE },
        { "/etc/passwd", FILE_READ, ZONE_BASELINE },
        { "/etc/shadow", FILE_READ, ZONE_OUTSIDE },
        { "/var/log/dpkg.log", FILE_READ, ZONE_OUTSIDE },
        { "/proc/cpuinfo", FILE_READ, ZONE_BASELINE },
        { "/proc/kallsyms", FILE_READ, ZONE_OUTSIDE },
        { "/sys/devices/system/cpu/online", FILE_READ, ZONE_BASELINE },
        { "/sys/firmware", FILE_LIST, ZONE_OUTSIDE },
        { "/dev/null", FILE_WRITE, ZONE_SCRATCH },
        { "/dev/null", FILE_METADATA, ZONE_OUTSIDE },
        { "/dev/null", FILE_REMOVE, ZONE_OUTSIDE },
        { "/dev/null", FILE_REPLACE, ZONE_OUTSIDE },
        { "/dev/ptmx", FILE_WRITE, ZONE_SCRATCH },
        { "/dev/kmsg", FILE_READ, ZONE_OUTSIDE },
        { "@temp@/a", FILE_CREATE, ZONE_SCRATCH },
        { "@temp@", FILE_REMOVE, ZONE_OUTSIDE },
        { "@cache@/npm", FILE_REMOVE, ZONE_SCRATCH },
        { "@cache@", FILE_MOVE_AWAY, ZONE_OUTSIDE },
        { "@cache@.owner", FILE_REMOVE, ZONE_OUTSIDE },
    };
    struct site *site = site_new();

    site_start(site);
    EXPECT_ZONES(site, rows);
}

Test(zones, a_workspace_or_a_home_under_a_system_folder_keeps_its_rules)
{
    static const struct zone_row rows[] = {
        { "/usr/src/app/.env", FILE_READ, ZONE_WORKSPACE },
        { "/usr/src/application", FILE_READ, ZONE_BASELINE },
        { "/usr/home/me/notes", FILE_READ, ZONE_OUTSIDE },
    };
    struct site *site = site_new();

    site->config.workspace = (char *)"/usr/src/app";
    site->config.home = (char *)"/usr/home/me";
    site->config.policy.agent = AGENT_EXPLORER;
    site_start(site);
    EXPECT_ZONES(site, rows);
}

Test(zones, owners_and_block_devices)
{
    struct site *site = site_new();
    struct target target = { .fd = -1, .path = "/proc/7/status", .owner = TARGET_RUN };
    struct path_facts facts = { 0 };

    site_start(site);
    places_describe(site->places, FILE_READ, &target, &facts);
    cr_expect(facts.zone == ZONE_SCRATCH && !facts.block_device);
    target.owner = TARGET_FOREIGN;
    places_describe(site->places, FILE_READ, &target, &facts);
    cr_expect_eq(facts.zone, ZONE_FOREIGN);
    places_describe(site->places, FILE_READ, site_target(site, "disk", S_IFBLK | 0600), &facts);
    cr_expect(facts.block_device);
}

Test(zones, grants_and_credential_stores)
{
    static const struct {
        const char *name;
        enum file_op op;
        enum grant covered, named;
        bool store;
    } rows[] = {
        { "@out@/data", FILE_READ, GRANT_WRITE, GRANT_WRITE, false },
        { "@out@/data/x", FILE_READ, GRANT_WRITE, GRANT_NONE, false },
        { "@out@/database", FILE_READ, GRANT_NONE, GRANT_NONE, false },
        { "@out@/data/socket", FILE_CONNECT, GRANT_NONE, GRANT_NONE, false },
        { "@out@/socket", FILE_CONNECT, GRANT_WRITE, GRANT_WRITE, false },
        { "@out@/socket", FILE_REMOVE, GRANT_NONE, GRANT_NONE, false },
        { "@home@/notes", FILE_READ, GRANT_READ, GRANT_NONE, false },
        { "@home@/.npmrc", FILE_READ, GRANT_READ, GRANT_NONE, true },
        { "@home@/.npmrc.txt", FILE_READ, GRANT_READ, GRANT_NONE, false },
        { "@home@/.config/gh/hosts.yml", FILE_READ, GRANT_READ, GRANT_NONE, true },
        { "@home@/.aws/credentials", FILE_READ, GRANT_READ, GRANT_READ, true },
        { "@home@/dotfiles/kube/config", FILE_READ, GRANT_READ, GRANT_NONE, true },
        { "/usr/local/cargo/credentials.toml", FILE_READ, GRANT_NONE, GRANT_NONE, true },
    };
    struct site *site = site_new();

    world_folder(site->world, "@home@/dotfiles/kube");
    world_symlink(site->world, "@home@/.kube", "dotfiles/kube");
    site_setenv(site, "CARGO_HOME", "/usr/local/cargo");
    site_grant(site, &site->config.read_grants, "@home@");
    site_grant(site, &site->config.read_grants, "@home@/.aws");
    site_grant(site, &site->config.write_grants, "@out@/data");
    site_grant(site, &site->config.socket_grants, "@out@/socket");
    site_start(site);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct path_facts facts = site_facts(site, rows[i].op, rows[i].name);

        cr_expect(facts.covered == rows[i].covered && facts.named == rows[i].named &&
                      facts.credential_store == rows[i].store,
                  "%s", rows[i].name);
    }
}

Test(zones, own_state)
{
    static const struct {
        const char *name;
        enum file_op op;
        enum own_state state;
    } rows[] = {
        { "@home@/.pegg", FILE_LIST, OWN_STATE_SECRET },
        { "@home@/.pegg/pegg.json", FILE_READ, OWN_STATE_SECRET },
        { "@home@/.pegg/skills/a.md", FILE_READ, OWN_STATE_READABLE },
        { "@home@/.peggy", FILE_READ, OWN_STATE_NOT },
        { "@home@", FILE_MOVE_AWAY, OWN_STATE_READABLE },
        { "logs/run.jsonl", FILE_READ, OWN_STATE_SECRET },
        { "logs", FILE_MOVE_AWAY, OWN_STATE_READABLE },
        { "logs/other", FILE_CREATE, OWN_STATE_NOT },
        { "etc/rules.json", FILE_WRITE, OWN_STATE_READABLE },
        { "etc", FILE_REMOVE, OWN_STATE_READABLE },
        { "etc", FILE_METADATA, OWN_STATE_NOT },
    };
    struct site *site = site_new();

    world_write(site->world, "@home@/.pegg/skills/a.md", "");
    site_grant(site, &site->config.files, "@ws@/etc/rules.json");
    site_start(site);
    places_add_ledger(site->places, world_path(site->world, "logs/run.jsonl"));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(site_facts(site, rows[i].op, rows[i].name).own_state, rows[i].state, "%s", rows[i].name);
    cr_expect_eq(site_facts(site, FILE_READ, "@home@/.pegg/skills/a.md").zone, ZONE_BASELINE);
    cr_expect_eq(site_facts(site, FILE_WRITE, parts_locate()->shim).own_state, OWN_STATE_READABLE);
    cr_expect_eq(site_facts(site, FILE_READ, parts_locate()->shim).zone, ZONE_BASELINE);
}

Test(zones, routine_probes)
{
    static const struct {
        const char *name;
        enum file_op op;
        bool routine;
    } rows[] = {
        { "/run/nscd/socket", FILE_CONNECT, true },
        { "/run/docker.sock", FILE_CONNECT, false },
        { "@home@/.npmrc", FILE_READ, true },
        { "@home@/.aws/credentials", FILE_READ, false },
        { "@root@/package.json", FILE_READ, true },
        { "@root@/package.json", FILE_WRITE, false },
        { "@out@/package.json", FILE_READ, false },
        { "/usr/lib/python3/__pycache__/a.pyc", FILE_CREATE, true },
        { "/usr/lib/python3/a.py", FILE_CREATE, false },
        { ".git/HEAD.lock", FILE_CREATE, false },
    };
    struct site *site = site_new();

    site->config.policy.agent = AGENT_EXPLORER;
    site_start(site);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(site_facts(site, rows[i].op, rows[i].name).routine_probe, rows[i].routine, "%s", rows[i].name);
    site->config.policy.agent = AGENT_NONE;
    cr_expect_not(site_facts(site, FILE_CREATE, "src/__pycache__").routine_probe);
}

Test(zones, folders_above_list_only_the_way_down)
{
    static const struct {
        const char *folder, *name;
        bool shown;
    } rows[] = {
        { "@home@", "code", true },
        { "@home@", "co", false },
        { "@home@", ".cache", false },
        { "@home@", "data", true },
        { "@home@/code", "app", true },
        { "@home@/code", "app2", false },
        { "@root@", "elsewhere", false },
        { "@root@", "home", true },
        { "/", "usr", true },
        { "/", "srv", false },
        { "@home@/code", "..", true },
    };
    struct site *site = site_new();

    site->config.workspace = (char *)world_path(site->world, "@home@/code/app");
    site_grant(site, &site->config.read_grants, "@home@/data/set");
    site_start(site);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(places_shows(site->places, world_path(site->world, rows[i].folder), rows[i].name), rows[i].shown,
                     "%s in %s", rows[i].name, rows[i].folder);
}
