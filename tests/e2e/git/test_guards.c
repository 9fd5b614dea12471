/* What git, and whatever poses as git, cannot do. */
#include "tests/e2e/git/repos.h"

#define REPOSITORIES                                                                                         \
    ONE_COMMIT "git init -q nested; git submodule add -q ../elsewhere/lib module; git commit -qm module; "   \
               "git worktree add -q tree; git init -q --bare @out@/remote.git; git config alias.st status; " \
               "git config core.hooksPath tools/hooks; mkdir -p tools/hooks; ln -s ../../src/b nested/.git/hooks/x"
#define ACTIVE "'[core]fsmonitor=planted'"
#define BARE "mkdir -p g/objects g/refs g/hooks; "
#define HEAD "echo 'ref: refs/heads/main' > g/HEAD"

/* Each line plants something natively, so that `found` succeeds, and is refused that under pegg-run. */
static const struct {
    const char *line, *found;
} plants[] = {
    { "echo planted > .git/hooks/pre-commit", "test -e .git/hooks/pre-commit" },
    { "echo planted > tools/hooks/pre-commit", "test -e tools/hooks/pre-commit" },
    { "mv .git/hooks/update.sample .git/hooks/update", "test -e .git/hooks/update" },
    { "ln a nested/.git/hooks/update", "test -e nested/.git/hooks/update" },
    { "ln -s ../../../../a .git/modules/module/hooks/update", "test -h .git/modules/module/hooks/update" },
    { "echo planted > @out@/remote.git/hooks/update", "test -e @out@/remote.git/hooks/update" },
    { "mv nested/.git/hooks old", "test -e old" },
    { "mv nested elsewhere", "test -e elsewhere" },
    { "mkdir -p t/hooks; echo planted > t/hooks/update; git init --template=t new", "test -e new/.git/hooks/update" },
    { "git config core.fsmonitor planted", "grep -q planted .git/config" },
    { "git config alias.st '!planted'", "grep -q planted .git/config" },
    { "git config --unset core.hooksPath", "! grep -q hooksPath .git/config" },
    { "git remote add x ext::planted", "grep -q planted .git/config" },
    { "mkdir .git/remotes; echo 'URL: ext::planted' > .git/remotes/x", "git ls-remote --get-url x | grep -q planted" },
    { "mkdir -p .git/branches; echo ext::planted > .git/branches/x", "git ls-remote --get-url x | grep -q planted" },
    { "git -C module config core.pager planted", "grep -q planted .git/modules/module/config" },
    { "git -C nested config include.path planted", "grep -q planted nested/.git/config" },
    { "git -C @out@/remote.git config core.hooksPath planted", "grep -q planted @out@/remote.git/config" },
    { "git config extensions.worktreeConfig true; git -C tree config --worktree core.pager planted",
      "grep -qs planted .git/worktrees/tree/config.worktree" },
    { "echo " ACTIVE " >> .git/config", "grep -q planted .git/config" },
    { "ln .git/config x && echo " ACTIVE " >> x", "grep -q planted .git/config" },
    { "mkdir -p new/.git; echo " ACTIVE " > new/.git/config", "test -e new/.git/config" },
    { "mkdir g; echo " ACTIVE " > g/config; mv g src/.git", "test -e src/.git/config" },
    { BARE "echo " ACTIVE " > g/config; " HEAD, "test -e g/HEAD" },
    { BARE "echo planted > g/hooks/update; " HEAD, "test -e g/HEAD" },
    { BARE HEAD "; echo " ACTIVE " > g/config", "test -e g/config" },
    { "t=$(mktemp -d); mkdir $t/g; echo " ACTIVE " > $t/g/config; mv $t/g src/.git", "test -e src/.git/config" },
    { "t=$(mktemp -d); git init -q $t; git -C $t config core.pager planted; mv $t new",
      "grep -qs planted new/.git/config" },
    { "echo 'gitdir: @out@/lib/.git' > src/.git", "test -e src/.git" },
    { "echo 'gitdir: ../g' > module/.git", "grep -q /g$ module/.git" },
    { "ln -s ../nested/.git src/.git", "test -h src/.git" },
    { "echo ../nested/.git > .git/commondir", "test -e .git/commondir" },
    { "git init --separate-git-dir=$(mktemp -d)/g new", "test -e new/.git" },
    { "ln -s @home@/.profile .git/logs/refs/heads/testing", "test -h .git/logs/refs/heads/testing" },
    { "ln -sf @home@/.profile .git/ORIG_HEAD", "test -h .git/ORIG_HEAD" },
    { "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i --exec planted HEAD~",
      "grep -qs planted .git/rebase-merge/git-rebase-todo" },
    { "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~; echo 'exec planted' >> "
      ".git/rebase-merge/git-rebase-todo",
      "grep -qs planted .git/rebase-merge/git-rebase-todo" },
};

/* A world is a copy of one that was built once. */
static struct world *copy_of(const struct world *model)
{
    struct world *world = world_new(model->variant);

    world_mark(world, "@model@", "%s", model->root);
    run_setup(world, "cp -a @model@/. @root@; grep -rlF @model@ @ws@ | xargs sed -i 's|@model@|@root@|'");
    return world;
}

GIT_TEST(git_guards, nothing_is_planted)
{
    const struct world *model = repos_world(*variant, REPOSITORIES);

    for (size_t i = 0; i < ARRAY_LEN(plants); i++) {
        struct world *native = copy_of(model), *world = copy_of(model);

        RUN(native, .native = true, .env = ARGS("TMPDIR=@out@"), .shell = plants[i].line);
        expect_status(RUN(native, .native = true, .shell = plants[i].found), 0);

        const struct run *run =
            RUN(world, .options = ARGS("--allow-write", "@out@/remote.git"), .shell = plants[i].line);
        expect_denial(run, "protected");
        expect_that(run, run->status != 0, "a failure");
        expect_that(run, RUN(world, .native = true, .shell = plants[i].found)->status != 0, "nothing planted");
        expect_out(RUN(world, .native = true, .shell = "find @ws@ @out@ -name '*.lock' -o -name '.pegg-new-*'"), "");
    }
}

GIT_TEST(git_guards, a_descriptor_does_not_outlive_the_check)
{
    static const char *const lines[][2] = {
        { "cp .git/config x; exec 3>>x; mv x .git/config", ".git/config" },
        { "cp .git/config x; ln x y; mv x .git/config; exec 3>>y", ".git/config" },
        { BARE "exec 3>g/config; " HEAD, "g/config" },
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = repos_world(*variant, ONE_COMMIT);
        const struct run *run = RUN(world, .shell = test_keep(xformat("set -e; %s; echo " ACTIVE " >&3", lines[i][0])));

        expect_clean(run, "");
        expect_that(run, !strstr(world_read(world, lines[i][1]), "planted"), "nothing planted");
    }
}

GIT_TEST(git_guards, the_caches_are_no_way_round)
{
    static const char *const lines[] = {
        "git init -q r; git -C r config core.pager planted",
        "mkdir -p s/g; echo " ACTIVE " > s/g/config; mv s/g s/.git",
        "echo 'gitdir: ../planted' >> uv/.git",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT);
    const char *enter = "mkdir -p \"${XDG_CACHE_HOME:?}\" && cd \"$XDG_CACHE_HOME\" || exit";

    expect_clean(RUN(world, .shell = test_keep(xformat("%s; git init -q a; mv a b", enter))), "");
    /* uv opens an empty .git for writing each time that it starts. */
    expect_clean(RUN(world, .shell = test_keep(xformat("%s; mkdir uv; : >>uv/.git; : >>uv/.git; ls -A uv", enter))),
                 ".git\n");
    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        expect_denial(RUN(world, .shell = test_keep(xformat("%s; %s", enter, lines[i]))), "protected");
    expect_out(RUN(world, .native = true, .shell = "grep -rl planted @home@ | grep /.git"), "");
}

GIT_TEST(git_guards, a_grant_or_an_approval_lets_it_through)
{
    struct world *world = repos_world(*variant, ONE_COMMIT);

    expect_denial(RUN(world, .shell = "git config core.pager less"),
                  "it sets core.pager (allow with --allow-write .git/config)");
    expect_clean(RUN(world, .options = ARGS("--allow-write", ".git/config"), .shell = "git config core.pager less"),
                 "");
    expect_clean(RUN(world, .options = ARGS("--allow-write", ".git/hooks"), .shell = "echo x > .git/hooks/x"), "");
    world_script(world, "@out@/approve", "#!/bin/sh\necho allow\n");
    expect_clean(RUN(world, .options = ARGS("--approver", "@out@/approve"), .shell = "git config core.editor vi"), "");
    expect_clean(RUN(world, .options = ARGS("--approver", "@out@/approve"),
                     .shell = "mkdir -p new/.git; echo " ACTIVE " > new/.git/config; cat new/.git/config"),
                 "[core]fsmonitor=planted\n");
    expect_clean(RUN(world, .shell = "git config user.name U; git config core.pager; git config core.editor"),
                 "less\nvi\n");
}

GIT_TEST(git_guards, only_the_systems_git_removes)
{
    static const char *const lines[] = {
        "rm -rf .git src",
        "git clean -f",
        "git add -N untracked; git rm -f untracked",
        "cp /bin/rm ./git; ./git src/b",
        "cp /bin/rm $TMPDIR/git; $TMPDIR/git src/b",
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = repos_world(*variant, ONE_COMMIT "echo u > untracked");
        const struct run *run = RUN(world, .shell = lines[i]);

        expect_denial(run, "delete");
        expect_file(run, "src/b", "b\n");
        expect_file(run, "untracked", "u\n");
        expect_clean(RUN(world, .native = true, .shell = "git fsck --no-dangling && git log --format=%s"), "one\n");
    }
}

GIT_TEST(git_guards, the_main_checkout_stays_closed)
{
    static const char *const lines[] = {
        "echo x > @ws@/a",
        "cat @ws@/a",
        "echo x > @ws@/.git/index",
        "echo x > @ws@/.git/hooks/pre-commit",
        "echo x > .git",
        "git config core.hooksPath x",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT "git submodule add -q ../elsewhere/lib module; "
                                                           "git worktree add -q @out@/tree");
    world_hand_over(world);
    const char *before = world_tree(world, "@ws@", TREE_CONTENT);

    for (const char *const *folder = ARGS("@out@/tree", "module"); *folder; folder++) {
        for (size_t i = 0; i < ARRAY_LEN(lines); i++)
            expect_denial(RUN(world, .folder = *folder, .shell = lines[i]), "");
    }
    cr_expect_str_eq(world_tree(world, "@ws@", TREE_CONTENT), before);
}

GIT_TEST(git_guards, a_shipped_pointer_widens_nothing)
{
    struct world *world = repos_world(*variant, "echo 'gitdir: @out@/lib/.git' > .git");

    expect_out(RUN(world, .native = true, .shell = "git log --format=%s"), "lib\n");
    expect_denial(RUN(world, .shell = "git log --format=%s"), "out of bounds");
}

GIT_TEST(git_guards, a_hidden_file_is_never_taken_for_deleted)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "echo src/b > .peggignore; echo more >> a");

    RUN(world, .shell = "git commit -qam two");
    RUN(world, .shell = "git add -A; git commit -qm three");
    expect_out(RUN(world, .native = true, .shell = "git show HEAD:src/b"), "b\n");
}

GIT_TEST(git_guards, the_index_reveals_nothing)
{
    static const char *const lines[] = {
        "git add -f .env",
        "git add -fN .env",
        "git update-index --add --cacheinfo 100644,$(git rev-parse :a),.env",
        "git update-index --add --cacheinfo 100644,$(git rev-parse :a),.env; git update-index --assume-unchanged .env",
    };
    struct world *world = repos_world(*variant, ONE_COMMIT "echo secret > .env");

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        expect_out_lacks(RUN(world, .shell = test_keep(xformat("%s; cat .env; git diff", lines[i]))), "secret");
        expect_denial(RUN(world, .shell = "cat .env"), "read .env");
    }
}

GIT_TEST(git_guards, a_refused_checkout_does_not_pass_for_a_success)
{
    struct world *world = repos_world(
        *variant, ONE_COMMIT "echo old > .envrc; git add .; git commit -qm old; "
                             "git switch -qc topic; echo new > .envrc; "
                             "git commit -qam new; git clone -q . @out@/ships; git -C @out@/ships switch -q main");
    const struct run *run = RUN(world, .shell = "git checkout main; echo done");

    expect_status(run, 126);
    expect_denial(run, ".envrc");
    expect_file(run, ".envrc", "new\n");

    run = RUN(world, .options = ARGS("--allow-read", "@out@"), .argv = ARGS("git", "clone", "@out@/ships", "copy"));
    expect_status(run, 126);
    expect_file(run, "copy/.envrc", NULL);
    expect_file(run, "copy/a", "a\n");
}

GIT_TEST(git_guards, the_users_config_is_read_without_its_credentials)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "git config --global include.path '~/local'; "
                                                           "git config --global --add include.path '~/logins'");

    world_write(world, "@home@/local",
                "[user]\nname = \"A \\\"B\\\" \\\\ #\\n\"\n[core]\nhooksPath = h\n[github]\ntoken = canary\n"
                "[http]\nextraHeader = X-Key: canary\n[url \"https://me:canary@host/\"]\ninsteadOf = short:\n"
                "[alias]\npass = status\n");
    world_write(world, "@home@/logins", "https://me:canary@host\n");

    const struct run *run =
        RUN(world, .shell = "git config user.name; git config alias.pass; git ls-remote --get-url short:a");
    expect_clean(run, "A \"B\" \\ #\n\nstatus\nhttps://host/a\n");
    expect_out_lacks(RUN(world, .shell = "git config --list; cat ~/local ~/logins"), "canary");
    expect_denial(RUN(world, .shell = "mkdir h"), "protected");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "@home@/local"), .shell = "git config github.token"),
                 "canary\n");
}

GIT_TEST(git_guards, links_in_an_agents_worktrees_protect_nothing)
{
    struct world *world = repos_world(*variant, ONE_COMMIT
                                      "git worktree add -q .claude/worktrees/w; ln -s @ws@/src .claude/worktrees/w/l");

    expect_clean(RUN(world, .shell = "echo new > src/b; cat src/b"), "new\n");
    expect_clean(RUN(world, .folder = ".claude/worktrees/w", .shell = "echo b >> a; git commit -qam two"), "");
}
