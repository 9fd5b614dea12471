/* A world with the git facts and the protected paths opened on it, for tests that start no sandbox. */
#pragma once

#include "places/places.h"
#include "protect/protection.h"
#include "tests/support/run.h"

struct fixture {
    struct world *world;
    struct config config;
    struct places *places;
    struct git_repo *repo;
    struct protection *protection;
};

/* A world whose workspace the shell line `setup` has prepared, with an identity for git. */
struct world *git_world(const char *setup);

/* Opens everything with `workspace`, a name in `world`, for the workspace. `write_grant` may be NULL. */
void fixture_open(struct fixture *fixture, struct world *world, const char *workspace, const char *write_grant);
void fixture_free(struct fixture *fixture);

/* `name` as the broker would resolve it, its last component not followed. If it is missing it is to be a `type`. */
struct target fixture_target(const struct fixture *fixture, const char *name, mode_t type);
void fixture_target_close(struct target *target);

#define AUTO_FIXTURE AUTO(fixture_free)
#define AUTO_TARGET AUTO(fixture_target_close)
