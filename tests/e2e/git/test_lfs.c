/* Hooks that a child of git installs. */
#include "tests/e2e/git/repos.h"

#define LFS_FOR_USER                                                                 \
    "(cd /; git lfs install --skip-repo); git init -q --bare @out@/hub; " ONE_COMMIT \
    "git remote add o file://@out@/hub; "

GIT_TEST(git_lfs, objects_arrive)
{
    struct world *world = repos_world(*variant, LFS_FOR_USER);

    expect_clean(RUN(world, .shell = "git lfs track '*.bin' && echo big > x.bin && git add . && git commit -qm big"),
                 NULL);
    expect_clean(RUN(world, .options = ARGS("--allow-write", "@out@/hub"), .shell = "git push -q o main"), NULL);
    cr_expect_str_eq(run_setup(world, "cat @out@/hub/lfs/objects/*/*/*"), "big\n");
    /* It takes the hooks for its own. */
    run_setup(world, "git lfs update");
}

GIT_TEST(git_lfs, the_run_cannot_choose_a_hooks_text)
{
    struct world *world = repos_world(*variant, LFS_FOR_USER "echo mine > .git/hooks/post-merge");
    const struct run *run = RUN(world, .shell = "cp /bin/sh git-lfs; ./git-lfs -c 'echo x > .git/hooks/pre-push'");

    expect_denial(run, "protected");
    expect_file(run, ".git/hooks/pre-push", NULL);
    expect_file(RUN(world, .shell = "git lfs update --force"), ".git/hooks/post-merge", "mine\n");
}

GIT_TEST(git_lfs, a_hook_that_gits_child_is_refused_fails_the_run)
{
    struct world *world = repos_world(
        *variant, LFS_FOR_USER "git config core.hooksPath tools; git config alias.x '!echo x > tools/pre-push; true'; "
                               "mkdir tools; echo '*.bin filter=lfs' > .gitattributes; echo big > x.bin");

    expect_status(RUN(world, .shell = "git add x.bin"), 126);
    expect_status(RUN(world, .shell = "git -c alias.y='!ln -s ../a tools/pre-push; true' y"), 126);
    const struct run *run = RUN(world, .shell = "git x");
    expect_status(run, 126);
    expect_file(run, "tools/pre-push", NULL);
}
