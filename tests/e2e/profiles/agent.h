/* A shell line in the place of a coding agent. The real ones are in e2e-agents. */
#pragma once

#include "tests/support/run.h"

#define UNDER(agent, ...) .options = ARGS("--profile", agent, ##__VA_ARGS__)

#define CLAUDE_KEY "ANTHROPIC_API_KEY=canary-key-0123456789"

/* A checkout with the tracked files `a` and `b`, in which `ignored` is ignored. */
static inline struct world *agent_world(const char *ignored)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "a", "alpha\n");
    world_write(world, "b", "beta\n");
    world_write(world, ".gitignore", ignored);
    world_write(world, "@out@/file", "canary\n");
    run_setup(world, "git init -q && git add . && git -c user.name=U -c user.email=u@example.test commit -qm first");
    return world;
}
