/* Nested checkouts: a run gives none of them a hook, and leads none of them elsewhere. */
#include "tests/e2e/git/repos.h"

#define MODULE "git submodule add -q ../elsewhere/lib deps/m; git commit -qm module; "
#define TREE "git worktree add -q tree; "

#define POINT(folder, target) "echo 'gitdir: " target "' > p; mv p " folder "/.git; "
#define SIGNS(folder) "mkdir -p " folder "/objects " folder "/refs; echo 'ref: refs/heads/main' > " folder "/HEAD; "

#define MODULE_PATH "git -C deps/m config core.hooksPath tools/hooks; "
#define ELSEWHERE \
    "mkdir c; " POINT("c", "../.git/modules/deps/m") "git -C deps/m config core.worktree ../../../../c; rm c/.git; "
#define HOOKED_THROUGH(folder) \
    "cd $(git -C " folder " rev-parse --show-toplevel) && grep -q planted tools/hooks/pre-commit"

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
    { "git submodule add -q ../elsewhere/lib testing; git -C testing config core.hooksPath tools/hooks",
      FILL("c") POINT("c", "../.git/modules/t123456"), "ln -s testing .git/modules/t123456", HOOKED("c") },
    /* A push runs hooks from the git folder. */
    { OWN_PATH, "true; ", "mkdir -p .git/worktrees/w; " FILL(".git/worktrees/w"),
      "test -e .git/worktrees/w/tools/hooks" },
    /* Git reads a longer pointer than pegg-run does. */
    { OWN_PATH TREE, "mkdir c; (echo 'gitdir: ../.git/worktrees/tree'; yes '' | head -n 9000) > p; ",
      "mv p c/.git; " FILL("c"), HOOKED("c") },
    /* Hooks run from core.worktree, with or without a .git there. */
    { MODULE MODULE_PATH, ELSEWHERE, FILL("c"), HOOKED_THROUGH("deps/m") },
    { MODULE MODULE_PATH, ELSEWHERE FILL("x"), "ln -s ../x/tools c/tools", HOOKED_THROUGH("deps/m") },
    { MODULE MODULE_PATH, ELSEWHERE FILL("x"), "mv x/tools c", HOOKED_THROUGH("deps/m") },

    { MODULE, "git rm -q deps/m; mkdir -p deps; ", "ln -s @out@ deps/m", "test -h deps/m" },
    { MODULE "git rm -q deps/m; rmdir deps", "true; ", "ln -s @out@ deps", "test -h deps" },
    { MODULE "git rm -q deps/m; rmdir deps", "mkdir d; ln -s @out@ d/m; ", "mv d deps", "test -h deps/m" },
    { "true", "ln -s a l; git submodule add -q ../elsewhere/lib m; git rm -qf m; ", "mv l m", "test -h m" },
    { "git init -q --separate-git-dir=g c", "true; ", "git -C c config core.worktree ../c",
      "grep -q worktree g/config" },
    { "true",
      "d=.git/modules/$(yes d | head -n 300 | tr '\\n' /)g; mkdir -p $d c; " SIGNS(
          "$d") "echo \"gitdir: ../$d\" > p; mv p c/.git; git -C c config core.worktree @ws@/c; rm -r c; ",
      "ln -s @out@ c", "test -h c" },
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
    { OWN_PATH TREE, "git init -q lib; mkdir lib/.git/worktrees; ln -s lib l; " FILL("lib/c"),
      POINT("lib/c", "/proc/self/root@ws@/l/.git/worktrees/tree") "ln -sfn . l", HOOKED("lib/c") },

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

#define BARE_WITH_TREE "git clone -q --bare . g; git -C g worktree add -q ../c; "
#define NESTED "g/worktrees/c/modules/m"
#define NESTED_POINTER "mkdir d ../g/worktrees/c/modules; " POINT("d", "../../" NESTED) FILL("d")
#define POINT_BACK(git_folder) "echo @ws@/c/x/.git > p; mv p " git_folder "/gitdir; "

GIT_TEST(git_checkouts, a_run_in_a_worktree_leaves_none_for_a_wider_run_to_lead_away)
{
    static const struct {
        const char *outer, *inner, *then, *found;
    } rows[] = {
        { CLONE_WITH_TREE, "mkdir x; " POINT_BACK("../lib/.git/worktrees/c") FILL("."), "rm -rf lib; ln -s other lib",
          HOOKED("c") },
        { CLONE_WITH_TREE, "mkdir d; " POINT("d", "../../lib/.git/worktrees/c") FILL("d"),
          "rm c/.git; rm -rf lib; ln -s other lib", HOOKED("c/d") },
        { "git clone -q . lib; git -C lib worktree add -q ../b; ",
          "mkdir d; " POINT("d", "../../lib/.git/worktrees/c") FILL("d"), "rm b/.git; rm -rf lib; ln -s other lib",
          HOOKED("b/d") },
        { BARE_WITH_TREE, NESTED_POINTER, "rm -rf g/refs g/worktrees/c/HEAD; ln -s @ws@/other/.git " NESTED,
          HOOKED("c/d") },
        { BARE_WITH_TREE, NESTED_POINTER,
          "rm -r g/worktrees/c/modules c/.git g; mkdir -p g/worktrees/c/modules; "
          "ln -s @ws@/other/.git " NESTED,
          HOOKED("c/d") },
        { CLONE_WITH_TREE,
          "g=@ws@/lib/.git/worktrees/c/modules/m; mkdir d t; " SIGNS(
              "$g") "for f in d t; do echo gitdir: $g > p; "
                    "mv p $f/.git; done; git -C d config core.worktree @ws@/c/t; rm t/.git",
          "chmod 0 lib; rm c/.git; chmod 755 lib; rmdir c/t; ln -s @out@ c/t", "test -h c/t" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        for (int native = 0; native < 2; native++) {
            struct world *world = repos_world(*variant, ONE_COMMIT BESIDE);

            expect_clean(RUN(world, .native = native, .shell = rows[i].outer), NULL);
            RUN(world, .native = native, .folder = world_exists(world, "b") ? "b" : "c", .shell = rows[i].inner);
            const struct run *run =
                RUN(world, .native = native, .options = ARGS("--allow-delete", "."), .shell = rows[i].then);
            expect_that(run, (RUN(world, .native = true, .shell = rows[i].found)->status == 0) == native,
                        "row %zu to plant a hook natively, and only so", i);
        }
    }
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

GIT_TEST(git_checkouts, a_run_in_a_plain_folder_learns_of_a_checkout_that_a_run_below_makes)
{
    struct world *world = repos_world(*variant, "mkdir r; cd r; " ONE_COMMIT OWN_PATH "mkfifo ready made");
    struct run *waiting = START(world, .shell = "cd r; mkdir c; echo > ready; read _ < made; " FILL("c"));

    expect_clean(RUN(world, .folder = "r", .shell = "read _ < ready; git worktree add -q c; echo > made"), "");
    const struct run *run = run_wait(waiting);
    expect_denial(run, "protected");
    expect_file(run, "r/c/tools/hooks/pre-commit", NULL);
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

GIT_TEST(git_checkouts, a_repository_out_of_bounds_is_heeded)
{
    static const struct plant rows[] = {
        { "cd @out@/lib; " OWN_PATH "git worktree add -q @ws@/c", "true; ", FILL("c"), HOOKED("c") },
        { "git init -q --separate-git-dir=@out@/g; " OWN_PATH, "true; ", FILL("."), HOOKED(".") },
        { "git clone -q . @out@/main; git -C @out@/main worktree add -q @ws@/c; cd c; "
          "git submodule add -q @out@/lib m; cd m; " OWN_PATH "mkdir ../d; mv .git ../d",
          "true; ", FILL("c/m"), HOOKED_THROUGH("c/d") },
    };

    EXPECT_NO_PLANTS(*variant, NULL, rows);
}

GIT_TEST(git_checkouts, a_worktree_out_of_sight_holds_its_git_folder)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "git clone -q . lib; git -C lib worktree add -q @out@/c");
    const char *const *grant = ARGS("--allow-delete", ".");

    expect_denial(RUN(world, .options = grant, .shell = "rm -rf lib"), "lib/.git/worktrees/c/gitdir: protected");
    run_setup(world, "rm -r @out@/c");
    expect_clean(RUN(world, .options = grant, .shell = "rm -rf lib"), "");
}

GIT_TEST(git_checkouts, ordinary_work_goes_on_in_a_worktree_beside_its_repository)
{
    static const char *const lines[] = {
        "git submodule update -q --init; ln -s m deps/link; git submodule update -q; git mv deps/m deps/n; git commit "
        "-qam "
        "m",
        "git worktree add -q inner; echo x > inner/x; git worktree remove -f inner; git worktree prune; git gc -q",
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
