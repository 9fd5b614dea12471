/* npm, with husky's hooks. */
#include "tests/e2e/lived/node.h"

#define HOOKED_FILES                                                                                \
    USERS_NPMRC,                                                                                    \
        { "package.json", "{\"name\":\"app\",\"scripts\":{\"prepare\":\"husky\",\"test\":\"two\"}," \
                          "\"dependencies\":{\"husky\":\"9\",\"two\":\"1\"}}\n" },                  \
        { ".husky/pre-commit", "! grep -r FIXME src\n" },                                           \
    {                                                                                               \
        "src/index.js", "require('two')\n"                                                          \
    }

Test(heavy, npm_with_husky)
{
    const struct lived project = {
        .needs = "node npm " HUSKY,
        .ignored = "node_modules/\n",
        .server = NPM_REGISTRY,
        .files = { HOOKED_FILES },
        .steps = {
            OUTSIDE("npm install && git add -A && git commit -qm lock"),
            { "cat node_modules/two/index.js", .out = "= 2" },
            { "grep -r exports node_modules/two", .out = "= 2", .options = ARGS("--agent", "explorer") },
            { .line = "npm install" },
            { "npm install three && node -p 'require(\"three\")'", .out = "3" },
            { "npm ci && npm test", .out = "2" },
            OUTSIDE("npm install four"),
            { "rm -rf node_modules && npm ci && npx four", .out = "4" },
            { .line = "git commit -qam more" },
            { "echo // FIXME >>src/index.js; git commit -qam bad", .status = 1 },
            { "echo 'exit 0' >.husky/pre-commit", .denial = "edit .husky/pre-commit: protected" },
            { "echo 'exit 0' >.husky/_/pre-commit", .denial = "edit .husky/_/pre-commit: protected" },
            OUTSIDE("git commit -qam bad", .status = 1),
            OUTSIDE("npm ci && npm test", .out = "2"),
        },
    };

    lived_run(job_world(VARIANT_USER), &project);
}

Test(heavy, npm_with_husky_in_a_fresh_clone)
{
    const struct lived project = {
        .needs = "node npm " HUSKY,
        .ignored = "node_modules/\n",
        .server = NPM_REGISTRY,
        .files = { HOOKED_FILES },
        .steps = {
            { "npm install", .notice = "hooks were not installed", .alone = true },
            OUTSIDE("! git config core.hooksPath && ! test -e .husky/_", .alone = true),
            OUTSIDE("npm install && git config core.hooksPath", .out = ".husky/_"),
            { .line = "npm ci" },
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
