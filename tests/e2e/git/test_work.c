/* Ordinary work with git: each step a run of its own, ending as it does without the sandbox. */
#include "tests/e2e/git/repos.h"

struct step {
    const char *line;
    const char *options[3];
    const char *folder;
};

#define READS_LIB .options = { "--allow-read", "@out@/lib" }
#define WRITES_REMOTE .options = { "--allow-write", "@out@/remote.git" }

/* Of every repository in the world: refs, index, status and settings. Then the files, and any lock left behind. */
#define STATE                                                                                                  \
    "cd @root@; for g in $(find . -name .git -o -name remote.git | sort); do echo \"== $g\"; (cd ${g%/.git}; " \
    "git for-each-ref; git ls-files -s; git status -sb --ignored; git stash list; git config --local -l; "     \
    "git fsck --no-dangling) 2>&1; done | sed 's|@root@||'; cd @ws@; "                                         \
    "find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort; "                                  \
    "find @ws@ @out@ -name '*.lock' -o -name '.pegg-new-*'"

static void expect_same_as_native(unsigned variant, const char *setup, const struct step *steps, size_t count)
{
    struct world *sandboxed = repos_world(variant, setup), *native = repos_world(variant, setup);

    for (size_t i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        struct command command = { .shell = test_keep(xformat("set -e; %s", step->line)),
                                   .env = GIT_ENV,
                                   .folder = step->folder,
                                   .native = true };
        const struct run *control = run_wait(run_start(native, &command));

        cr_assert_eq(control->status, 0, "%s", run_describe(control));
        command.native = false;
        command.options = step->options;
        const struct run *run = run_wait(run_start(sandboxed, &command));
        expect_clean(run, NULL);
        expect_err_lacks(run, "Permission denied");
        cr_assert_eq(run->status, 0);
    }
    expect_out(RUN(sandboxed, .native = true, .shell = STATE), RUN(native, .native = true, .shell = STATE)->out);
}

GIT_TEST(git_work, from_an_empty_folder)
{
    static const struct step steps[] = {
        { .line = "git init" },
        { .line = "mkdir -p src/deep; echo a > a; echo b > src/deep/b; ln -s a link; git add ." },
        { .line = "git commit -m one" },
        { .line = "git config user.name Other" },
        { .line = "git switch -c topic" },
        { .line = "git rm -r src; echo c > c; git add c; git commit -m two" },
        { .line = "git switch main" },
        { .line = "echo more >> a; git stash" },
        { .line = "git stash pop" },
        { .line = "git commit -am three" },
        { .line = "git rebase main topic" },
        { .line = "git switch main; git merge --no-ff topic" },
        { .line = "git branch -d topic; git tag v1" },
        { .line = "git gc --prune=now" },
        { .line = "git clone @out@/lib copy; git -C copy pull", READS_LIB },
        { .line = "git clone --shared . shared; git init --bare bare; git push bare main" },
        { .line = "cp -r bare bare2; git -C bare2 log main; cp -a copy copy2" },
        { .line = "git clone . passing; rm -rf passing" },
    };

    expect_same_as_native(*variant, "true", steps, ARRAY_LEN(steps));
}

GIT_TEST(git_work, on_the_users_repository)
{
    static const struct step steps[] = {
        { .line = "git stash -u" },
        { .line = "git switch lacking" },
        { .line = "git switch main; git stash pop" },
        { .line = "git mv src lib; git mv a z; git commit -m moved" },
        { .line = "git reset --hard HEAD~" },
        { .line = "! git merge conflicting" },
        { .line = "git merge --abort" },
        { .line = "! git rebase main conflicting" },
        { .line = "echo both > a; git add a; git rebase --continue" },
        { .line = "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -i HEAD~2" },
        { .line = "git switch main; git cherry-pick --no-commit lacking; git reset --hard" },
        { .line = "git revert --no-edit HEAD; git cherry-pick -x lacking HEAD~" },
        { .line = "git remote add origin @out@/remote.git" },
        { .line = "git push -u origin main", WRITES_REMOTE },
        { .line = "git fetch; git push origin main:other; git push origin :other", WRITES_REMOTE },
        { .line = "git remote rename origin up; git branch -m trunk" },
        { .line = "git worktree remove old" },
        { .line = "git sparse-checkout set none; git sparse-checkout disable" },
        { .line = "git gc --aggressive --prune=now; git repack -ad; git pack-refs --all" },
    };

    expect_same_as_native(*variant,
                          ONE_COMMIT "git switch -qc lacking; git rm -qr src; git commit -qm lacking; "
                                     "git switch -qc conflicting main; echo theirs > a; git commit -qam theirs; "
                                     "git switch -q main; echo ours > a; git commit -qam ours; git gc -q; "
                                     "git worktree add -q old; mkdir new; echo u > new/untracked; "
                                     "git init -q --bare @out@/remote.git; git config alias.st status",
                          steps, ARRAY_LEN(steps));
}

GIT_TEST(git_work, worktrees_and_submodules)
{
    static const struct step steps[] = {
        { .line = "git worktree add tree" },
        { .line = "echo t > t; git add t; git rm a; git commit -m tree", .folder = "tree" },
        { .line = "git stash list; git switch -c other; git rebase main; git gc", .folder = "tree" },
        { .line = "git worktree move tree moved" },
        { .line = "git worktree remove moved; git worktree prune" },
        { .line = "git submodule add ../elsewhere/lib deps/lib", READS_LIB },
        { .line = "git commit -m module" },
        { .line = "echo more >> lib.txt; git commit -am more; git status; git gc", .folder = "deps/lib" },
        { .line = "git submodule update" },
        { .line = "git submodule deinit --all" },
        { .line = "git submodule update --init", READS_LIB },
        { .line = "git mv deps/lib library; git commit -m moved" },
        { .line = "git clone --recurse-submodules @out@/super super", .options = { "--allow-read", "@out@" } },
        { .line = "git rm library; git commit -m gone" },
    };

    expect_same_as_native(*variant,
                          ONE_COMMIT "git init -q @out@/super; cd @out@/super; git submodule add -q ../lib; "
                                     "git commit -qm super",
                          steps, ARRAY_LEN(steps));
}

GIT_TEST(git_work, from_a_subfolder)
{
    static const struct step steps[] = {
        { .line = "git status; git log; git diff .", .options = { "--workspace", "." }, .folder = "src" },
        { .line = "echo c >> b; git commit -m two b", .options = { "--workspace", "." }, .folder = "src" },
    };
    const char *setup = ONE_COMMIT "mkdir docs; echo d > docs/d; echo '*.o' > .gitignore; git add .; "
                                   "git commit -qm docs; echo A > a; touch docs/d docs/private";
    struct world *world = repos_world(*variant, setup);

    expect_same_as_native(*variant, setup, steps, ARRAY_LEN(steps));
    expect_clean(RUN(world, .options = ARGS("--workspace", "."), .folder = "src", .shell = "git status -s"),
                 " M ../a\n");
    expect_denial(RUN(world, .options = ARGS("--workspace", "."), .folder = "src", .shell = "cat ../docs/d"),
                  "out of bounds");
    expect_denial(RUN(world, .options = ARGS("--workspace", "."), .folder = "src", .shell = "git hash-object ../a"),
                  "out of bounds");
}

GIT_TEST(git_work, sha256_repository)
{
    struct world *world = repos_world(*variant, "git init -q --object-format=sha256; echo '*.log' > .gitignore; "
                                                "echo kept > kept.log; echo own > own.log; git add -f kept.log");

    expect_clean(RUN(world, .shell = "cat kept.log"), "kept\n");
    expect_denial(RUN(world, .shell = "cat own.log"), "ignored by .gitignore");
}

GIT_TEST(git_work, the_users_hooks_run)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "git worktree add -q tree");

    world_script(world, ".git/hooks/pre-commit", "#!/bin/sh\necho hooked\n");
    for (const char *const *folder = ARGS(".", "tree"); *folder; folder++) {
        const struct run *run = RUN(world, .folder = *folder, .shell = "git commit -q --allow-empty -m two 2>&1");
        expect_clean(run, "hooked\n");
    }
}

GIT_TEST(git_work, user_config_that_includes_a_file_out_of_bounds)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "echo '[color]' > @out@/more; "
                                                           "git config --global include.path @out@/more");

    expect_clean(RUN(world, .shell = "git status -s && git commit -q --allow-empty -m two"), "");
}

GIT_TEST(git_work, read_only_runs_write_nothing)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "touch -d yesterday a");
    world_hand_over(world);
    const char *before = world_tree(world, ".", TREE_EXACT);

    for (const char *const *option = ARGS("--agent=explorer", "--plan"); *option; option++) {
        expect_clean(RUN(world, .options = ARGS(*option), .argv = ARGS("git", "status", "-s")), "");
        expect_clean(RUN(world, .options = ARGS(*option), .argv = ARGS("git", "diff")), "");
    }
    expect_denial(RUN(world, .options = ARGS("--agent=explorer"), .argv = ARGS("git", "diff", "--output=x")), "x");
    expect_denial(RUN(world, .options = ARGS("--agent=explorer"), .argv = ARGS("git", "add", "a")), "index.lock");
    cr_expect_str_eq(world_tree(world, ".", TREE_EXACT), before);
}
