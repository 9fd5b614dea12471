/* Driving the official TypeScript client, client.mjs. */
#pragma once

#include "tests/support/run.h"

#define PACKAGES PEGG_SOURCE_DIR "/build/npm/node_modules"
#define CLIENT_SCRIPT "@root@/client/client.mjs"
#define CLIENT(world, ...) START(world, .native = true, .argv = ARGS("node", CLIENT_SCRIPT, __VA_ARGS__))

static inline void install_client(struct world *world)
{
    cr_assert_eq(access(PACKAGES "/@modelcontextprotocol/client", F_OK), 0,
                 "the npm packages are missing: run scripts/setup");
    world_symlink(world, "@root@/client/node_modules", PACKAGES);
    world_copy(world, PEGG_SOURCE_DIR "/tests/e2e/mcp/client.mjs", CLIENT_SCRIPT);
}

static inline void expect_reply(struct run *client, const char *call, const char *start, const char *part)
{
    const char *reply = run_ask(client, call);

    expect_that(client, str_starts(reply, start) && strstr(reply, world_expand(client->world, part)),
                "%s to give %s with %s", call, start, part);
}
