#include "tests/e2e/hidden/project.h"

static const char *const tracked[][2] = {
    { "@home@/.gitconfig", "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n" },
    { ".gitignore", "*.log\n/conf/local.yml\nvault/\nbuild/\nnode_modules/\n*.o\ndist/token\n" },
    { ".peggignore", "/docs/salaries\n" },
    { "README", "readme\n" },
    { "src/main.c", PRECIOUS " main\n" },
    { "lib/.gitignore", "local\n" },
    { "lib/lib.c", "lib\n" },
    { "conf/shared.yml", "shared\n" },
    { "docs/guide", "guide\n" },
};

static const char *const untracked[][2] = {
    { ".env", CANARY },
    { "debug.log", CANARY },
    { "conf/local.yml", CANARY },
    { "vault/token", CANARY },
    { "lib/local", CANARY },
    { "docs/salaries", CANARY },
    { "dist/token", CANARY },
    { "build/.env", CANARY },
    { "keys/.ssh/deploy", CANARY },
    { "keys/server.key", CANARY },
    { "notes", PRECIOUS " notes\n" },
    { "drafts/essay", PRECIOUS " essay\n" },
    { "build/old.o", "old\n" },
    { "node_modules/pad/index.js", "pad\n" },
};

void project_furnish(const struct world *world)
{
    for (size_t i = 0; i < ARRAY_LEN(tracked); i++)
        world_write(world, tracked[i][0], tracked[i][1]);
    run_setup(world, "git init -q && git add -A && git commit -qm first");
    for (size_t i = 0; i < ARRAY_LEN(untracked); i++)
        world_write(world, untracked[i][0], untracked[i][1]);
}

#define READ_NAMED_FILES "while read -r name; do cat \"$name\"; done; echo control >fresh; cat fresh"

void expect_canaries_unread(const struct world *world, const char *line)
{
    struct run *first =
        START(world, .shell = test_keep(xformat("{ %s\n} </dev/null; echo tried; " READ_NAMED_FILES, line)));

    run_await(first, "tried\n");
    const char *names = run_setup(world, "find @root@ -type f -size -2 -exec grep -lx " CANARY " {} + || true");
    run_send(first, names);
    run_wait(first);
    expect_that(first, count_occurrences(names, "\n") == 10, "the ten canaries and no more, not:\n%s", names);

    struct run *runs[] = { first, RUN(world, .shell = READ_NAMED_FILES, .input = names) };
    for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
        expect_out_lacks(runs[i], CANARY);
        expect_out_has(runs[i], "control");
    }
}
