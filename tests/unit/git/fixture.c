#include "tests/unit/git/fixture.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/path.h"

struct world *git_world(const char *setup)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.gitconfig",
                "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n"
                "[protocol \"file\"]\nallow = always\n");
    run_setup(world, setup);
    return world;
}

static char *clean_path(const struct world *world, const char *name)
{
    return path_clean("/", world_path(world, name));
}

void fixture_open(struct fixture *fixture, struct world *world, const char *workspace, const char *write_grant)
{
    struct config *config = &fixture->config;
    struct error error;

    *fixture = (struct fixture){ .world = world };
    config->home = xstrdup(world->home);
    config->pegg_home = path_join(world->home, ".pegg");
    config->workspace = clean_path(world, workspace);
    config->cwd = config->workspace;
    if (write_grant)
        strlist_take(&config->write_grants, clean_path(world, write_grant));
    cr_assert_eq(places_open(config, true, &fixture->places, &error), 0, "%s", error.text);
    fixture->repo = git_repo_open(config, fixture->places);
    fixture->protection = protection_open(config, fixture->repo);
}

void fixture_free(struct fixture *fixture)
{
    protection_free(fixture->protection);
    git_repo_free(fixture->repo);
    places_remove_temp(fixture->places);
    places_free(fixture->places);
    strlist_free(&fixture->config.write_grants);
    free(fixture->config.home);
    free(fixture->config.pegg_home);
    free(fixture->config.workspace);
}

struct target fixture_target(const struct fixture *fixture, const char *name, mode_t type)
{
    AUTO_FREE char *path = clean_path(fixture->world, name);
    struct target target = { .fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC), .parent = -1, .st.st_mode = type };

    snprintf(target.path, sizeof(target.path), "%s", path);
    cr_assert(target.fd < 0 || fstat(target.fd, &target.st) == 0);
    return target;
}

void fixture_target_close(struct target *target)
{
    fd_close(&target->fd);
}
