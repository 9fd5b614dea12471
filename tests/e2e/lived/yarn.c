/* Yarn with Plug'n'Play, where a project runs its packages from the cache of whoever installed last. */
#include "tests/e2e/lived/node.h"

Test(heavy, yarn)
{
    const struct lived project = {
        .needs = NEW_NODE " " HUSKY " " HEAVY_PACKAGES "/@yarnpkg/cli-dist",
        .ignored = ".yarn/*\n.pnp.*\n",
        .server = NPM_REGISTRY,
        .env = { PATH_WITH_NEW_NODE },
        .files = {
            { "@home@/.yarnrc.yml", "npmRegistryServer: http://127.0.0.1:4873\nunsafeHttpWhitelist: [127.0.0.1]\n"
                                    "npmAuthToken: @secret@\nenableTelemetry: false\n" },
            { "package.json", "{\"name\":\"app\"}\n" },
            { "yarn.lock", "" },
        },
        .setup = "mkdir -p ~/.local/bin && cp " HEAVY_PACKAGES "/@yarnpkg/cli-dist/bin/yarn.js ~/.local/bin/yarn && chmod +x ~/.local/bin/yarn",
        .varies = { ".pnp.*", ".yarn" },
        .steps = {
            OUTSIDE("yarn add two"),
            { "yarn two", .out = "2" },
            { "yarn add four && yarn four", .out = "4" },
            OUTSIDE("yarn four && yarn add three"),
            { "yarn node -p 'require(\"three\")'", .out = "3" },
            OUTSIDE("yarn install && yarn two", .out = "2"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
