/* A pnpm monorepo with husky. The user has one store and runs have another, and both work on one node_modules. */
#include "tests/e2e/lived/node.h"

static void run_monorepo(const char *program, struct job_file settings)
{
    struct world *world = job_world(VARIANT_PLAIN);
    const struct lived project = {
        .needs = NEW_NODE " " HUSKY " " HEAVY_PACKAGES "/@program@",
        .ignored = "node_modules/\n",
        .server = NPM_REGISTRY,
        .env = { PATH_WITH_NEW_NODE },
        .files = {
            USERS_NPMRC,
            { "package.json", "{\"name\":\"root\",\"scripts\":{\"prepare\":\"husky\"},\"devDependencies\":{\"husky\":\"9\"}}\n" },
            { "pnpm-workspace.yaml", "packages:\n  - packages/*\n" },
            { ".husky/pre-commit", "pnpm -r test\n" },
            { "packages/lib/package.json", "{\"name\":\"lib\",\"version\":\"1.0.0\",\"scripts\":{\"test\":\"two\"},\"dependencies\":{\"two\":\"1\"}}\n" },
            { "packages/lib/index.js", "module.exports = require('two') * 21\n" },
            { "packages/app/package.json", "{\"name\":\"app\",\"scripts\":{\"test\":\"node test.js\"},\"dependencies\":{\"lib\":\"workspace:*\"}}\n" },
            { "packages/app/test.js", "require('assert').equal(require('lib'), 42); console.log('passed')\n" },
            settings,
        },
        .setup = "mkdir -p ~/.local/bin ~/.local/lib && cp -a " HEAVY_PACKAGES "/$(echo @program@ | sed s,/.*,,) ~/.local/lib && "
                 "ln -s ../lib/@program@ ~/.local/bin/pnpm",
        .varies = { "node_modules/.modules.yaml", "node_modules/.pnpm-*-state*" },
        .steps = {
            OUTSIDE("pnpm install && git add -A && git commit -qm lock"),
            { "pnpm -r test", .out = "passed" },
            { .line = "pnpm install" },
            { .line = "pnpm --filter app add three" },
            OUTSIDE("pnpm --filter app add four"),
            { .line = "pnpm --filter app remove three && git commit -qam four" },
            { .line = "rm -rf node_modules packages/*/node_modules && pnpm install --frozen-lockfile" },
            OUTSIDE("pnpm --filter lib add five && pnpm install && pnpm -r test", .out = "passed"),
        },
    };

    world_mark(world, "@program@", "%s", program);
    lived_run(world, &project);
}

#define PNPM_10 "pnpm10/bin/pnpm.cjs"
#define PNPM_11 "pnpm11/bin/pnpm.mjs"
#define PNPM_12 "@pnpm/exe.linux-x64/pnpm"
#define GLOBAL_CONFIG "@home@/.config/pnpm/config.yaml"

Test(heavy, pnpm_10)
{
    run_monorepo(PNPM_10, (struct job_file){ 0 });
}

Test(heavy, pnpm_10_with_a_chosen_store)
{
    run_monorepo(PNPM_10, (struct job_file){ "@home@/.config/pnpm/rc", "store-dir=~/stores/pnpm\n" });
}

Test(heavy, pnpm_11)
{
    run_monorepo(PNPM_11, (struct job_file){ GLOBAL_CONFIG, "saveExact: true\n" });
}

Test(heavy, pnpm_12)
{
    run_monorepo(PNPM_12, (struct job_file){ 0 });
}

Test(heavy, pnpm_12_with_a_chosen_store)
{
    run_monorepo(PNPM_12, (struct job_file){ GLOBAL_CONFIG, "saveExact: true\nstoreDir: @home@/stores/pnpm\n" });
}
