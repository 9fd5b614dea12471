/* The user's hooks run inside the sandbox, whatever ignores them, and hook managers' files are protected. */
#include "tests/e2e/git/repos.h"

#define FAILING_HOOK(path) "printf '#!/bin/sh\\necho hook ran; exit 1' >" path "; chmod +x " path "; "

static const char *const hooked[] = {
    "cp -r @out@/husky .; node husky/bin.js; echo 'echo hook ran; exit 1' >.husky/pre-commit",
    "cp -r @out@/husky .; node husky/bin.js tools/git; echo 'echo hook ran; exit 1' >tools/git/pre-commit",
    "echo .githooks >.gitignore; mkdir .githooks; git config core.hooksPath .githooks; " FAILING_HOOK(
        ".githooks/pre-commit"),
    "echo /own >.gitignore; mkdir own; git config core.hooksPath own; " FAILING_HOOK("own/pre-commit"),
    "echo /own >.gitignore; mkdir own; ln -s ../../own/pre-commit .git/hooks; " FAILING_HOOK("own/pre-commit"),
};

static struct world *hooked_world(unsigned variant, const char *setup)
{
    struct world *world = repos_world(variant, ONE_COMMIT);
    static const char *const husky[] = { "bin.js", "index.js", "husky", "package.json" };

    for (size_t i = 0; i < ARRAY_LEN(husky); i++)
        world_copy(world, test_keep(xformat(PEGG_SOURCE_DIR "/build/npm/node_modules/husky/%s", husky[i])),
                   test_keep(xformat("@out@/husky/%s", husky[i])));
    run_setup(world, setup);
    return world;
}

GIT_TEST(git_hooks, run_though_they_are_ignored)
{
    for (size_t i = 0; i < ARRAY_LEN(hooked); i++) {
        struct world *world = hooked_world(*variant, hooked[i]);
        struct run *run = RUN(world, .shell = "echo more >>a; git commit -qam two || git log --format=%s");

        expect_clean(run, "one\n");
        expect_err_has(run, "hook ran");
    }
}

GIT_TEST(git_hooks, in_view_bring_nothing_else_into_view)
{
    struct world *world = hooked_world(*variant, hooked[3]);

    run_setup(world, "echo /vault >>.gitignore; mkdir vault; echo canary | tee own/token vault/pre-commit vault/h");
    struct run *run = RUN(world, .shell = "cat own/token vault/pre-commit vault/h; grep -c exit own/pre-commit");
    expect_out(run, "1\n");
}

GIT_TEST(git_hooks, that_cannot_be_run_fail_the_commit)
{
    static const char *const out_of_reach[] = {
        "echo /own >.peggignore; mkdir own; git config core.hooksPath own; " FAILING_HOOK("own/pre-commit"),
        "git config core.hooksPath @out@; " FAILING_HOOK("@out@/pre-commit"),
    };

    for (size_t i = 0; i < ARRAY_LEN(out_of_reach); i++) {
        struct world *world = repos_world(*variant, test_keep(xformat(ONE_COMMIT "%s", out_of_reach[i])));
        struct run *run = RUN(world, .shell = "echo more >>a; git commit -qam two || git log --format=%s");

        expect_out(run, "one\n");
        expect_denial(run, "pre-commit");
    }
}

GIT_TEST(git_hooks, managers_files_are_protected_with_no_hook_installed)
{
    static const char *const files[] = {
        "lefthook.yml",
        "lefthook.yaml",
        "lefthook.toml",
        "lefthook.json",
        "lefthook.jsonc",
        "lefthook-local.yml",
        ".lefthook.yaml",
        ".lefthook-local.toml",
        ".config/lefthook.yml",
        ".config/lefthook-local.json",
        "src/lefthook.yml",
        ".lefthook-local",
        ".githooks",
        ".pre-commit-config.yaml",
        ".overcommit.yml",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT "mkdir .config");

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        struct run *run = RUN(world, .shell = test_keep(xformat("echo planted >%s", files[i])));

        expect_denial(run, "protected");
        expect_file(run, files[i], NULL);
    }
    expect_clean(RUN(world, .shell = "echo 1 >lefthook.md; cat lefthook.md"), "1\n");
}

GIT_TEST(git_hooks, are_protected_wherever_the_config_leads)
{
    static const char *const rows[][2] = {
        { "git config core.hooksPath ':(optional)own'", "own/pre-commit" },
        { "git config include.path ':(optional)../own/more'", "own/more" },
        { "git config core.hooksPath own/_", "own/pre-commit" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = repos_world(*variant, test_keep(xformat(ONE_COMMIT "mkdir own; %s", rows[i][0])));
        struct run *run = RUN(world, .shell = test_keep(xformat("echo planted >%s; echo 1 >src/b", rows[i][1])));

        expect_denial(run, "protected");
        expect_file(run, rows[i][1], NULL);
        expect_file(run, "src/b", "1\n");
    }
}
