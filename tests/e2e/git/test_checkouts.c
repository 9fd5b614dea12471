/* Nested checkouts: a run gives none of them a hook, and leads none of them elsewhere. */
#include "tests/e2e/git/repos.h"

#define MODULE "git submodule add -q ../elsewhere/lib deps/m; git commit -qm module; "
#define TREE "git worktree add -q tree; "

#define POINT(folder, target) "echo 'gitdir: " target "' > p; mv p " folder "/.git; "
#define SIGNS(folder) "mkdir -p " folder "/objects " folder "/refs; echo 'ref: refs/heads/main' > " folder "/HEAD; "

/* A repository of the user's, with a worktree, that is around none of the checkouts below. */
#define BESIDE "git clone -q . other; git -C other config core.hooksPath tools/hooks; git -C other worktree add -q c; "
#define CLONE_WITH_TREE "git clone -q . lib; git -C lib worktree add -q ../c; "

static const struct plant plants[] = {
    { OWN_PATH, "git worktree add -q c; ", FILL("c"), HOOKED("c") },
    { OWN_PATH TREE, FILL("c"), POINT("c", "../.git/worktrees/tree"), HOOKED("c") },
    { "git config core.hooksPath ../hooks", "mkdir d filled; echo planted > filled/pre-commit; ",
      "git worktree add -q d/c; ln -s ../filled d/hooks", HOOKED("d/c") },
    { OWN_PATH TREE, FILL("c"),
      "git init -q --separate-git-dir=g c; "
      "rm -rf g; ln -s .git/worktrees/tree g",
      HOOKED("c") },
    { OWN_PATH TREE, "mkdir -p c/tools; ln -s ../../src c/tools/hooks; echo planted > src/pre-commit; ",
      POINT("c", "../.git/worktrees/tree"), HOOKED("c") },
    { OWN_PATH, "mkdir -p c .git/worktrees/w; " POINT("c", "../.git/worktrees/w"),
      FILL("c") "git worktree add -q x/w2; cp .git/worktrees/w2/HEAD .git/worktrees/w; echo ../.. > p; "
                "mv p .git/worktrees/w/commondir",
      HOOKED("c") },
    { OWN_PATH, "git worktree add -q b; git worktree move b c; ", FILL("c"), HOOKED("c") },
    { OWN_PATH, "git worktree add -q c; chmod 0 c/.git; ", FILL("c") "chmod 644 c/.git",
      "test -e c/tools/hooks/pre-commit" },
    { MODULE "git -C deps/m config core.hooksPath tools/hooks; git -C deps/m config --unset core.worktree", FILL("c"),
      POINT("c", "../.git/modules/deps/m"), HOOKED("c") },
    { "git config core.hooksPath hooks", "git worktree add -q c; " SIGNS("c"),
      "rm c/HEAD; mkdir c/hooks; echo planted > c/hooks/pre-commit", HOOKED("c") },
    { USERS_PATH, "git init -q c; ", FILL("c"), HOOKED("c") },
    { USERS_PATH, FILL("c"), "git init -q c", HOOKED("c") },
    { USERS_PATH, FILL("c") SIGNS("g"), "mv g c/.git", HOOKED("c") },
    { USERS_PATH, "true; ", "t=$(mktemp -d); " FILL("$t") SIGNS("$t/.git") "mv $t c", HOOKED("c") },
    { USERS_PATH, "git init -q --bare c; ", FILL("c"), HOOKED("c") },
    { USERS_PATH, FILL("c"), SIGNS("c"), HOOKED("c") },

    { MODULE, "git rm -q deps/m; mkdir -p deps; ", "ln -s @out@ deps/m", "test -h deps/m" },
    { MODULE "git rm -q deps/m; rmdir deps", "true; ", "ln -s @out@ deps", "test -h deps" },
    { MODULE "git rm -q deps/m; rmdir deps", "mkdir d; ln -s @out@ d/m; ", "mv d deps", "test -h deps/m" },
    { "true", "ln -s a l; git submodule add -q ../elsewhere/lib m; git rm -qf m; ", "mv l m", "test -h m" },
    { "git init -q --separate-git-dir=g c", "true; ", "git -C c config core.worktree ../c",
      "grep -q worktree g/config" },
    { MODULE, "mkdir x; ", "git -C deps/m config core.worktree ../../../../x/../deps/m",
      "grep -q /x/ .git/modules/deps/m/config" },
};

static const struct plant detours[] = {
    { BESIDE, FILL("c"), "git init -q --separate-git-dir=g c; rm -rf g; ln -s other/.git g", HOOKED("c") },
    { BESIDE, FILL("c") "mkdir -p way/.git/worktrees; ",
      POINT("c", "../way/.git/worktrees/c") "rm -r way; ln -s other way", HOOKED("c") },
    { BESIDE, CLONE_WITH_TREE FILL("c"), "rm -rf lib; ln -s other lib", HOOKED("c") },
    { BESIDE CLONE_WITH_TREE, FILL("c"), "rm -rf lib; ln -s other lib", HOOKED("c") },
    { BESIDE, CLONE_WITH_TREE FILL("c"),
      "echo @ws@/.git > p; mv p lib/.git/worktrees/c/gitdir; "
      "rm -rf lib; ln -s other lib",
      HOOKED("c") },
    { BESIDE, CLONE_WITH_TREE FILL("c"), "chmod 0 c; rm -rf lib; chmod 755 c; ln -s other lib", HOOKED("c") },
    { BESIDE, "git clone -q --bare . g; git -C g worktree add -q ../c; " FILL("c"),
      "rm -rf g/refs g/worktrees/c/commondir; rm -rf g; ln -s other/.git g", HOOKED("c") },
    { BESIDE, "git clone -q . lib; git -C lib worktree add -q c; " FILL("lib/c"),
      "git -C lib worktree move c ../c; rm -rf lib; ln -s other lib", HOOKED("c") },
    { BESIDE "git init -q --separate-git-dir=g c", "true; ", FILL("c") "rm -rf g; ln -s other/.git g", HOOKED("c") },
    { BESIDE "git init -q --separate-git-dir=g .", FILL("."), "rm -rf g; ln -s other/.git g", HOOKED(".") },

    /* The repository comes to the checkout. */
    { "git init -q other; git -C other config core.hooksPath tools/hooks", FILL("c"),
      "git init -q --separate-git-dir=c/.git other", HOOKED("c") },
    { "git init -q other; git -C other config include.path ../../more",
      "mkdir c; echo '[core]pager=planted' > c/more; ",
      "echo x > other/x; git update-index --add --cacheinfo 100644,$(git rev-parse :a),other/x; git mv other c/other",
      "git -C c/other config core.pager" },
};

GIT_TEST(git_checkouts, nothing_is_planted)
{
    EXPECT_NO_PLANTS(*variant, ARGS("--allow-read", "@out@/lib"), plants);
}

GIT_TEST(git_checkouts, no_pointer_is_led_to_a_repository_beside_it)
{
    /* The delete rule stops only mistakes, so none of this may rest on it. */
    EXPECT_NO_PLANTS(*variant, ARGS("--allow-delete", "."), detours);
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

GIT_TEST(git_checkouts, a_worktree_with_tracked_hooks_takes_a_grant)
{
    struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH FILL(".") "git add .; git commit -qnm hooks");
    const struct run *run = RUN(world, .argv = ARGS("git", "worktree", "add", "-qd", "c"));

    expect_status(run, 126);
    expect_denial(run, "c/tools/hooks: protected path: it could run code outside the sandbox "
                       "(allow with --allow-write c/tools/hooks)");
    expect_file(run, "c", NULL);
    expect_out(RUN(world, .native = true, .shell = "git worktree list | wc -l; find . -name '*.lock'"), "1\n");

    run = RUN(world, .options = ARGS("--allow-write", "c/tools/hooks"), .shell = "git worktree add -qd c");
    expect_clean(run, "");
    expect_file(run, "c/tools/hooks/pre-commit", "planted\n");
    expect_denial(RUN(world, .shell = "echo more >> c/tools/hooks/pre-commit"), "protected");
}

GIT_TEST(git_checkouts, a_run_learns_of_a_checkout_that_another_makes)
{
    static const char *const workspaces[][2] = { { "@ws@", "@ws@" }, { "@out@", "@ws@" }, { "@ws@", "@out@" } };
    const char *const *grant = ARGS("--allow-write", "@ws@");

    for (size_t i = 0; i < ARRAY_LEN(workspaces); i++) {
        struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH "mkfifo ready made");
        struct run *waiting = START(world, .folder = workspaces[i][0], .options = grant,
                                    .shell = "cd @ws@; mkdir c; echo > ready; read _ < made; " FILL("c"));

        expect_clean(RUN(world, .folder = workspaces[i][1], .options = grant,
                         .shell = "cd @ws@; read _ < ready; git worktree add -q c; echo > made"),
                     "");
        const struct run *run = run_wait(waiting);
        expect_denial(run, "protected");
        expect_file(run, "c/tools/hooks/pre-commit", NULL);
    }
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
