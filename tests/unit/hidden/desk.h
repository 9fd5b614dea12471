/* One run's workspace without a sandbox: the test plays the broker. */
#pragma once

#include "facts/workspace.h"
#include "places/places.h"
#include "tests/support/run.h"

struct desk {
    struct world *world;
    struct config config;
    struct places *places;
    struct workspace *workspace;
};

/* A world with a git identity, after `setup` has run natively in it. */
struct world *desk_world(const char *setup);

/* `options` are pegg-run's, or NULL. */
struct desk *desk_open(struct world *world, const char *const options[]);
/* Ends the run. */
void desk_close(struct desk *desk);

/* A name that ends in a slash is a folder's. */
struct path_facts desk_facts(struct desk *desk, enum file_op op, const char *name);
bool desk_hides(struct desk *desk, const char *name);
bool desk_may_remove(struct desk *desk, const char *name);

/* Creates or rewrites a file as a sandboxed program would. Returns workspace_will_change()'s result. */
int desk_write(struct desk *desk, const char *name, const char *text);
