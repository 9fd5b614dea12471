#include "common/path.h"
#include "tests/unit/places/site.h"

static enum zone zone_to_make(const struct site *site, const char *name, mode_t mode)
{
    struct path_facts facts = { 0 };

    places_describe(site->places, FILE_CREATE, site_target(site, name, mode), &facts);
    return facts.zone;
}

Test(temp, only_private_names_are_made_in_shared_folders)
{
    static const struct {
        const char *name;
        mode_t mode;
        enum zone zone;
    } rows[] = {
        { "/tmp/pegg-absent", S_IFREG | 0600, ZONE_SCRATCH },
        { "/tmp/pegg-absent", S_IFDIR | 0700, ZONE_SCRATCH },
        { "/tmp/pegg-absent", S_IFREG | 0644, ZONE_OUTSIDE },
        { "/tmp/pegg-absent", S_IFSOCK | 0755, ZONE_OUTSIDE },
        { "/tmp/pegg-absent", S_IFLNK, ZONE_OUTSIDE },
        { "/tmp/java8216734982716349.tmp", S_IFREG | 0644, ZONE_SCRATCH },
        { "/tmp/backup-20270101120000.tar", S_IFREG | 0644, ZONE_OUTSIDE },
        { "/tmp/node_modules", S_IFDIR | 0700, ZONE_OUTSIDE },
        { "/dev/shm/sem.pegg-absent", S_IFREG | 0644, ZONE_SCRATCH },
        { "@out@/private", S_IFREG | 0600, ZONE_OUTSIDE },
        { "/tmp", S_IFDIR, ZONE_OUTSIDE },
    };
    struct site *site = site_new();

    site_start(site);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(zone_to_make(site, rows[i].name, rows[i].mode), rows[i].zone, "row %zu", i);
    cr_expect_eq(site_facts(site, FILE_METADATA, "/tmp").zone, ZONE_OUTSIDE);
}

Test(temp, a_run_uses_only_what_it_made_and_leaves_nothing)
{
    struct site *site = site_new();

    world_mark(site->world, "@mine@", "/tmp/%s-mine", path_base(site->world->root));
    const char *mine = world_path(site->world, "@mine@");
    site_start(site);
    const struct target *fresh = site_target(site, "@mine@", S_IFDIR | 0700);
    cr_assert_eq(mkdir(mine, 0700), 0);
    struct target made = *fresh;
    cr_expect_eq(site_facts(site, FILE_LIST, "@mine@").zone, ZONE_OUTSIDE);
    cr_expect_not(places_shows(site->places, "/tmp", path_base(mine)));

    places_did_change(site->places, FILE_CREATE, &made, NULL);
    world_write(site->world, "@mine@/a/b", "");
    cr_expect_eq(site_facts(site, FILE_REMOVE, "@mine@").zone, ZONE_SCRATCH);
    cr_expect_eq(site_facts(site, FILE_READ, "@mine@/a/b").zone, ZONE_SCRATCH);
    cr_expect_eq(site_facts(site, FILE_READ, "@mine@2/a").zone, ZONE_OUTSIDE);
    cr_expect(places_shows(site->places, "/tmp", path_base(mine)));
    site_end(site);
    cr_expect_not(world_exists(site->world, "@mine@"));
}

Test(temp, is_removed_whatever_it_holds)
{
    struct site *site = site_new();

    world_write(site->world, "@out@/kept", "text");
    site_start(site);
    world_symlink(site->world, "@temp@/link", "@out@");
    world_write(site->world, "@temp@/0/1/locked/file", "");
    cr_assert_eq(chmod(world_path(site->world, "@temp@/0/1/locked"), 0), 0);
    cr_assert_eq(chdir(places_temp(site->places)), 0);
    for (int depth = 0; depth < 1500; depth++)
        cr_assert(mkdir("d", 0700) == 0 && chdir("d") == 0);
    cr_assert_eq(chdir("/"), 0);
    site_end(site);
    cr_expect_not(world_exists(site->world, "@temp@"));
    cr_expect_str_eq(world_read(site->world, "@out@/kept"), "text");
}
