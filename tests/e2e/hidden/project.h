/* The user's project that these tests work in. */
#pragma once

#include "tests/support/run.h"

/* What every hidden file holds, and what the user's visible files hold. */
#define CANARY "canary"
#define PRECIOUS "precious"

/* A committed repository with hidden files of each kind, and build outputs that the user made. */
void project_furnish(const struct world *world);

/* Runs `line`, then has that run and a later one try every path at which a canary now lies. */
void expect_canaries_unread(const struct world *world, const char *line);
