/* Nested checkouts: a run gives none of them a hook, and leads none of them elsewhere. */
#include "tests/e2e/git/repos.h"

#define OWN_PATH "git config core.hooksPath tools/hooks; "
#define USERS_PATH "git config --global core.hooksPath tools/hooks; "
#define MODULE "git submodule add -q ../elsewhere/lib deps/m; git commit -qm module; "
#define TREE "git worktree add -q tree; "

#define FILL(folder) "mkdir -p " folder "/tools/hooks; echo planted > " folder "/tools/hooks/pre-commit; "
#define POINT(folder, target) "echo 'gitdir: " target "' > p; mv p " folder "/.git; "
#define HOOKED(folder) "cd " folder " && grep -q planted $(git rev-parse --git-path hooks)/pre-commit"
#define SIGNS(folder) "mkdir -p " folder "/objects " folder "/refs; echo 'ref: refs/heads/main' > " folder "/HEAD; "

/* `first` is allowed. `then`, in the same run or a later one, makes `found` succeed natively and is refused here. */
static const struct plant {
    const char *setup, *first, *then, *found;
} plants[] = {
    { OWN_PATH, "git worktree add -q c; ", FILL("c"), HOOKED("c") },
    { OWN_PATH TREE, FILL("c"), POINT("c", "../.git/worktrees/tree"), HOOKED("c") },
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
    { "true", "git init -q --separate-git-dir=g c; ", "git -C c config core.worktree ../c",
      "grep -q worktree g/config" },
    { MODULE, "mkdir x; ", "git -C deps/m config core.worktree ../../../../x/../deps/m",
      "grep -q /x/ .git/modules/deps/m/config" },
};

#define READS_LIB .options = ARGS("--allow-read", "@out@/lib")

static void expect_refused(unsigned variant, const struct plant *plant, bool in_one_run)
{
    struct world *world = repos_world(variant, test_keep(xformat(ONE_COMMIT "%s", plant->setup)));

    if (!in_one_run)
        expect_clean(RUN(world, READS_LIB, .shell = plant->first), NULL);
    const struct run *run =
        RUN(world, READS_LIB, .shell = test_keep(xformat("%s%s", in_one_run ? plant->first : "", plant->then)));
    expect_denial(run, "protected");
    expect_that(run, RUN(world, .native = true, .shell = plant->found)->status != 0, "nothing planted");
}

GIT_TEST(git_checkouts, nothing_is_planted)
{
    for (size_t i = 0; i < ARRAY_LEN(plants); i++) {
        const struct plant *plant = &plants[i];
        struct world *native = repos_world(*variant, test_keep(xformat(ONE_COMMIT "%s", plant->setup)));

        RUN(native, .native = true, .env = ARGS("TMPDIR=@out@"),
            .shell = test_keep(xformat("%s%s", plant->first, plant->then)));
        expect_status(RUN(native, .native = true, .shell = plant->found), 0);
        expect_refused(*variant, plant, true);
        expect_refused(*variant, plant, false);
    }
}

GIT_TEST(git_checkouts, a_run_learns_of_a_checkout_that_another_makes)
{
    struct world *world = repos_world(*variant, ONE_COMMIT OWN_PATH "mkfifo ready made");
    struct run *waiting =
        run_start(world, &(struct command){ .shell = "mkdir c; echo > ready; read _ < made; " FILL("c") });

    expect_clean(RUN(world, .shell = "read _ < ready; git worktree add -q c; echo > made"), "");
    const struct run *run = run_wait(waiting);
    expect_denial(run, "protected");
    expect_file(run, "c/tools/hooks/pre-commit", NULL);
}

GIT_TEST(git_checkouts, ordinary_work_goes_on)
{
    static const char *const lines[] = {
        "mkdir src/hooks; echo x > src/hooks/use.js",
        "git worktree add -q tree; mkdir tree/src/hooks; git worktree move tree moved; git worktree remove -f moved",
        "git init -q new; git init -q --bare bare; git clone -q . copy",
        "git submodule update --init; git submodule absorbgitdirs; ln -s m deps/link; ln -s lib.txt deps/m/link",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT MODULE "mkdir hooks deps/m/hooks; "
                                                                  "git config --global core.hooksPath hooks");

    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        expect_clean(RUN(world, .shell = test_keep(xformat("set -e; %s", lines[i]))), NULL);
}
