/* An install may write hooks again, and husky its stubs, while nothing new that runs code gets in. */
#include "tests/e2e/git/repos.h"

#define HUSKY "node husky/bin.js"
#define WITH_HUSKY                                                                        \
    ONE_COMMIT "cp -r " PEGG_SOURCE_DIR "/build/npm/node_modules/husky .; mkdir .husky; " \
               "echo 'echo hook ran; exit 1' >.husky/pre-commit; git add .; git commit -qm husky; "
#define NODE(script) ARGS("node", "-e", "with (require('fs')) { " script " }")

GIT_TEST(git_installers, husky_leaves_its_hooks_as_they_were)
{
    struct world *world = repos_world(*variant, WITH_HUSKY HUSKY);
    const char *before = world_tree(world, ".husky", TREE_CONTENT);

    expect_clean(RUN(world, .shell = HUSKY), "");
    expect_tree(world, ".husky", TREE_CONTENT, before);
}

GIT_TEST(git_installers, husky_installs_its_stubs_in_a_new_worktree)
{
    struct world *world = repos_world(*variant, WITH_HUSKY HUSKY "; git worktree add -q @root@/tree");
    struct run *run = RUN(world, .folder = "@root@/tree", .shell = HUSKY " && ! git commit -q --allow-empty -m no");

    expect_clean(run, "");
    expect_err_has(run, "hook ran");
    expect_tree(world, "@root@/tree/.husky", TREE_CONTENT, world_tree(world, ".husky", TREE_CONTENT));
}

GIT_TEST(git_installers, husky_in_a_fresh_clone_gets_one_line)
{
    struct run *run = RUN(repos_world(*variant, WITH_HUSKY), .shell = HUSKY "; git config core.hooksPath; true");

    expect_status(run, 0);
    expect_denial(run, "the hooks were not installed");
    expect_that(run, count_occurrences(run->err, "pegg-run: ") == 1, "one line");
    expect_out_lacks(run, ".husky");
    expect_file(run, ".husky/_", NULL);
}

GIT_TEST(git_installers, a_hook_takes_only_the_text_that_it_has)
{
    struct world *world =
        repos_world(*variant, ONE_COMMIT "printf same >.git/hooks/pre-push; chmod 755 .git/hooks/pre-push");

    expect_clean(
        RUN(world,
            .argv = NODE("writeFileSync('.git/hooks/pre-push', 'same'); chmodSync('.git/hooks/pre-push', 0o755)")),
        "");
    struct run *run = RUN(world, .argv = NODE("writeFileSync('.git/hooks/pre-push', 'planted')"));
    expect_status(run, 126);
    expect_denial(run, ".git/hooks/pre-push: protected");
    expect_file(run, ".git/hooks/pre-push", "same");
}

GIT_TEST(git_installers, stubs_are_taken_only_by_their_text_name_and_place)
{
    struct world *world =
        repos_world(*variant, WITH_HUSKY HUSKY "; cd .husky/_; rm commit-msg; printf mine | tee pre-push >husky.sh");
    const char *before = world_tree(world, ".husky", TREE_CONTENT);
    struct run *run = RUN(
        world,
        .argv = NODE(
            "const stub = readFileSync('.husky/_/pre-commit');"
            "for (const [name, text] of [['_/h', 'planted'], ['_/h', stub], ['_/new', stub], ['_/commit-msg', '*'], "
            "                            ['_/pre-push', stub], ['pre-commit', stub]])"
            "    try { writeFileSync('.husky/' + name, text) } catch { console.log(name) }"
            "for (const name of ['_/h', '_/husky.sh']) try { unlinkSync('.husky/' + name) } catch {}"));

    expect_status(run, 126);
    expect_out(run, "pre-commit\n");
    expect_denial(run, ".husky/_/commit-msg: protected");
    expect_tree(world, ".husky", TREE_CONTENT, before);
}

GIT_TEST(git_installers, stubs_are_refused_where_a_run_could_write_the_scripts_that_they_start)
{
    struct world *world = repos_world(*variant, WITH_HUSKY HUSKY "; git config core.hooksPath _; mkdir _");
    struct run *run = RUN(world, .argv = NODE("writeFileSync('_/pre-commit', readFileSync('.husky/_/pre-commit'))"));

    expect_denial(run, "_/pre-commit: protected");
    expect_file(run, "_/pre-commit", NULL);
}
