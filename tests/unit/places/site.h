/* A temp home and workspace with a map drawn over them. Names take the marks of tests/support/world.h. */
#pragma once

#include <criterion/criterion.h>

#include "places/places.h"
#include "tests/support/world.h"

struct site {
    struct world *world;
    struct config config;
    struct places *places;
};

/* Also empties the process's environment, bar TMPDIR. */
struct site *site_new(void);
void site_setenv(const struct site *site, const char *name, const char *value);
void site_grant(struct site *site, struct strlist *grants, const char *name);

/* Draws the map as the start of a run does, ending any earlier run. */
void site_start(struct site *site);
void site_end(struct site *site);

/* `name` as the resolver would give it; `mode` is what it is to be made with. It is good until the next call. */
const struct target *site_target(const struct site *site, const char *name, mode_t mode);
struct path_facts site_facts(const struct site *site, enum file_op op, const char *name);

/* The value that the map gives a variable, or NULL. */
const char *site_variable(const struct site *site, const char *name);

struct zone_row {
    const char *name;
    enum file_op op;
    enum zone zone;
};

/* Checks each zone, and that the broker's Landlock domain reaches whatever is in bounds. */
void site_expect_zones(const struct site *site, const struct zone_row rows[], size_t count);
#define EXPECT_ZONES(site, rows) site_expect_zones(site, rows, ARRAY_LEN(rows))
