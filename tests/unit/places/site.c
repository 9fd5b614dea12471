#include "tests/unit/places/site.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/path.h"

struct site *site_new(void)
{
    struct site *site = (struct site *)test_keep(xcalloc(1, sizeof(*site)));

    site->world = world_new(VARIANT_PLAIN);
    site->config.home = (char *)site->world->home;
    site->config.pegg_home = (char *)world_path(site->world, "@home@/.pegg");
    site->config.workspace = site->config.cwd = (char *)site->world->workspace;
    clearenv();
    world_folder(site->world, "@root@/tmp");
    site_setenv(site, "TMPDIR", "@root@/tmp");
    return site;
}

void site_setenv(const struct site *site, const char *name, const char *value)
{
    cr_assert_eq(setenv(name, world_expand(site->world, value), 1), 0);
}

void site_grant(struct site *site, struct strlist *grants, const char *name)
{
    strlist_add(grants, world_expand(site->world, name));
}

void site_start(struct site *site)
{
    struct error error = { 0 };

    site_end(site);
    cr_assert_eq(places_open(&site->config, true, &site->places, &error), 0, "%s", error.text);
    world_mark(site->world, "@temp@", "%s", places_temp(site->places));
    world_mark(site->world, "@cache@", "%s", test_keep(path_parent(site_variable(site, "XDG_CACHE_HOME"))));
}

void site_end(struct site *site)
{
    if (site->places)
        places_remove_temp(site->places);
    places_free(site->places);
    site->places = NULL;
}

const struct target *site_target(const struct site *site, const char *name, mode_t mode)
{
    static struct target target = { .fd = -1, .parent = -1 };

    fd_close(&target.fd);
    snprintf(target.path, sizeof(target.path), "%s", world_path(site->world, name));
    target.fd = open(target.path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (target.fd < 0 || fstat(target.fd, &target.st) < 0)
        target.st = (struct stat){ .st_mode = mode };
    return &target;
}

struct path_facts site_facts(const struct site *site, enum file_op op, const char *name)
{
    struct path_facts facts = { 0 };

    places_describe(site->places, op, site_target(site, name, S_IFREG | 0644), &facts);
    return facts;
}

const char *site_variable(const struct site *site, const char *name)
{
    const struct strlist *variables = places_variables(site->places);

    for (size_t i = 0; i < variables->count; i++)
        if (str_starts(variables->items[i], name) && variables->items[i][strlen(name)] == '=')
            return variables->items[i] + strlen(name) + 1;
    return NULL;
}

static bool is_reached(const struct site *site, const char *path, bool writes)
{
    size_t count;
    const struct place *list = places_list(site->places, &count);

    for (size_t i = 0; i < count; i++)
        if (path_within(path, list[i].path) &&
            (!writes || list[i].access == PLACE_WRITE || list[i].access == PLACE_SERVE_WRITE))
            return true;
    return false;
}

void site_expect_zones(const struct site *site, const struct zone_row rows[], size_t count)
{
    for (const struct zone_row *row = rows; row < rows + count; row++) {
        enum zone zone = site_facts(site, row->op, row->name).zone;

        cr_expect_eq(zone, row->zone, "%s, op %d: zone %d, not %d", row->name, row->op, zone, row->zone);
        if (zone == ZONE_BASELINE || zone == ZONE_SCRATCH || zone == ZONE_WORKSPACE)
            cr_expect(is_reached(site, world_path(site->world, row->name), zone != ZONE_BASELINE), "%s", row->name);
    }
}
