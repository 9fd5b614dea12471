/* A temp home and workspace to load configs in. Texts and arguments may use the world's marks, and ' for ". */
#pragma once

#include "config/config.h"
#include "tests/support/run.h"

#define USER_FILE "@home@/.pegg/pegg.json"
#define PROJECT_FILE "tsforge.config.json"

struct loaded {
    int result;
    struct config config;
    struct error error;
    const char *notices;
};

/* Makes a world, and enters its workspace. */
struct world *site_new(void);
void site_write(const struct world *world, const char *name, const char *json);
void site_trust(const struct world *world, const char *name);

/* The result lasts until the next call. */
const struct loaded *site_try(const struct world *world, enum config_use use, const char *const argv[]);
/* The same, where a failure fails the test. */
const struct loaded *site_load(const struct world *world, enum config_use use, const char *const argv[]);

/* `expected` is the items joined by spaces. */
void expect_list(const struct world *world, const struct strlist *list, const char *expected);
void expect_holds(const struct world *world, const char *text, const char *part);

enum decision decide_file(const struct world *world, const struct config *config, enum file_op op, const char *name);
enum decision decide_host(const struct config *config, const char *host);
