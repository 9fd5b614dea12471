/* Nested checkouts: a run gives none of them a hook, and leads none of them elsewhere. */
#include "tests/e2e/git/repos.h"

#define MODULE "git submodule add -q ../elsewhere/lib deps/m; git commit -qm module; "

GIT_TEST(git_checkouts, no_pointer_leads_astray)
{
    static const struct plant plants[] = {
        { "true", "true; ", "git init -q --separate-git-dir=g c", "test -s c/.git" },
        { "git worktree add -q tree; ln -s .git way", "mkdir c; echo 'gitdir: ../way/worktrees/tree' > p; ",
          "mv p c/.git", "test -e c/.git" },
        /* Git reads a longer pointer than pegg-run does. */
        { "git worktree add -q tree", "mkdir c; (echo 'gitdir: ../.git/worktrees/tree'; yes '' | head -n 9000) > p; ",
          "mv p c/.git", "test -e c/.git" },
        { MODULE, "mkdir x; ", "git -C deps/m config core.worktree ../../../../x/../deps/m",
          "grep -q /x/ .git/modules/deps/m/config" },
        { MODULE, "true; ", "git -C deps/m config core.worktree @out@",
          "grep -q 'worktree = /' .git/modules/deps/m/config" },
        { "git init -q other; git -C other config include.path ../../more",
          "mkdir c; echo '[core]pager=planted' > c/more; ",
          "echo x > other/x; git update-index --add --cacheinfo 100644,$(git rev-parse :a),other/x; git mv other "
          "c/other",
          "git -C c/other config core.pager" },
    };

    EXPECT_NO_PLANTS(*variant, ARGS("--allow-read", "@out@/lib"), plants);
}

GIT_TEST(git_checkouts, none_is_attached_to_a_granted_repository)
{
    const char *attach = "git -C @out@/lib worktree add -q @ws@/c", *look = "git log --format=%s";
    struct world *world = repos_world(*variant, ONE_COMMIT "mkdir c");
    const struct run *run = RUN(world, .options = ARGS("--allow-write", "@out@/lib"), .shell = attach);

    expect_denial(run, "it attaches a checkout to a granted repository (allow with --allow-write");
    expect_file(run, "c/.git", NULL);
    world_folder(world, "c");
    expect_clean(RUN(world, .folder = "c", .shell = look), "one\n");

    expect_clean(RUN(world, .options = ARGS("--allow-write", "@out@/lib", "--allow-write", "c/.git"), .shell = attach),
                 "");
    expect_clean(RUN(world, .folder = "c", .shell = look), "lib\n");
}

#define SETTINGS \
    "mkdir .claude .vscode; echo {} | tee .claude/settings.json .vscode/tasks.json .pre-commit-config.yaml; " FILL(".")

GIT_TEST(git_checkouts, a_new_one_gets_the_settings_that_the_workspace_has)
{
    struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH SETTINGS "git add .; git commit -qnm settings");

    for (const char *const *tree = ARGS("c", ".claude/worktrees/w"); *tree; tree++) {
        const struct run *run =
            RUN(world, .shell = test_keep(xformat("t=%s; git worktree add -qd $t && echo b > $t/a && "
                                                  "git -C $t status -s && cat $t/.claude/*",
                                                  *tree)));
        expect_clean(run, " M a\n{}\n");
        expect_denial(RUN(world, .shell = test_keep(xformat("echo more >> %s/tools/hooks/pre-commit", *tree))),
                      "protected");
        expect_clean(RUN(world, .argv = ARGS("git", "worktree", "remove", "-f", *tree)), "");
        cr_expect_not(world_exists(world, *tree));
    }
}

GIT_TEST(git_checkouts, a_new_one_is_kept_without_other_settings)
{
    struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH SETTINGS
                                      "git add .; git commit -qnm settings; "
                                      "echo mine | tee .claude/settings.json tools/hooks/pre-commit");
    const struct run *run = RUN(world, .argv = ARGS("git", "clone", "-q", ".", "c"));

    expect_status(run, 126);
    expect_denial(run, "write c/.claude/settings.json: protected path");
    expect_file(run, "c/.claude/settings.json", NULL);
    expect_file(run, "c/tools/hooks/pre-commit", NULL);
    expect_file(run, "c/.vscode/tasks.json", "{}\n");
    expect_file(run, "c/a", "a\n");

    run = RUN(world, .options = ARGS("--allow-write", "d/.claude", "--allow-write", "d/tools/hooks"),
              .argv = ARGS("git", "clone", "-q", ".", "d"));
    expect_clean(run, "");
    expect_file(run, "d/tools/hooks/pre-commit", "planted\n");
}

GIT_TEST(git_checkouts, a_setting_may_be_replaced_by_the_same_text)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "echo same > .envrc");

    expect_clean(
        RUN(world, .shell = "exec 3> x; echo same >&3; chmod +x x; mv x .envrc; echo planted >&3; ls -A; cat .envrc"),
        ".envrc\n.git\na\nsrc\nsame\n");
    expect_clean(RUN(world, .shell = "test ! -x .envrc"), "");
    const struct run *run = RUN(world, .shell = "sed -i s/same/other/ .envrc");
    expect_denial(run, "protected");
    expect_file(run, ".envrc", "same\n");
}

GIT_TEST(git_checkouts, a_run_in_a_nested_repository_heeds_the_checkout_around_it)
{
    for (const char *const *folder = ARGS("@ws@/tools", "@out@/c/tools"); *folder; folder++) {
        struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH "git worktree add -q @out@/c; "
                                                                        "git init -q tools; git init -q @out@/c/tools");

        expect_clean(RUN(world, .folder = *folder, .shell = "mkdir other"), "");
        const struct run *run = RUN(world, .folder = *folder, .shell = "mkdir hooks");
        expect_denial(run, "protected");
        expect_file(run, test_keep(xformat("%s/hooks", *folder)), NULL);
    }
}

GIT_TEST(git_checkouts, ordinary_work_goes_on_in_a_worktree_beside_its_repository)
{
    static const char *const lines[] = {
        "git submodule update -q --init; ln -s m deps/link; git submodule update -q; git mv deps/m deps/n; git commit "
        "-qam "
        "m",
        "git worktree add -q inner; : > inner/x; git worktree remove -f inner; git worktree prune; git gc -q",
        "git worktree add -q $TMPDIR/a; git worktree move $TMPDIR/a $TMPDIR/b; git worktree remove $TMPDIR/b",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT MODULE "git worktree add -q @out@/tree");
    const char *const *grant = ARGS("--allow-write", "@out@");

    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        expect_clean(RUN(world, .folder = "@out@/tree", .options = ARGS("--allow-read", "@out@/lib"),
                         .shell = test_keep(xformat("set -e; %s", lines[i]))),
                     NULL);
    expect_clean(RUN(world, .options = grant, .shell = "echo more >> @out@/tree/deps/n/lib.txt"), "");
    expect_clean(RUN(world, .options = grant, .shell = "git worktree add -q @out@/more"), "");
    expect_clean(RUN(world, .options = grant, .shell = "git worktree remove @out@/more && git gc -q"), "");
}

GIT_TEST(git_checkouts, ordinary_work_goes_on)
{
    static const char *const lines[] = {
        "mkdir src/hooks; echo x > src/hooks/use.js",
        "git worktree add -q tree; mkdir tree/src/hooks; git worktree move tree moved; git worktree remove -f moved",
        "git clone -q --bare . own.git; git -C own.git worktree add -q ../own; echo x > own/x; git -C own add x",
        "git -C own.git worktree remove -f ../own; rm -rf own.git",
        "git init -q new; git init -q --bare bare; git clone -q . copy",
        "git submodule update --init; git submodule absorbgitdirs; ln -s m deps/link; ln -s lib.txt deps/m/link",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT MODULE "mkdir hooks deps/m/hooks; "
                                                                  "git config --global core.hooksPath hooks");

    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        expect_clean(RUN(world, .shell = test_keep(xformat("set -e; %s", lines[i]))), NULL);
}
