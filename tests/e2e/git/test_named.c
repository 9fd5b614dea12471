/* Paths that are protected because the workspace's config or one of its links names them. */
#include <sys/stat.h>

#include "tests/e2e/git/repos.h"

#define IN_CACHE "mkdir -p $XDG_CACHE_HOME; cd $XDG_CACHE_HOME; "
#define CACHED "$(find @root@ -name cached)"
#define STAGED "mkdir x; echo planted > x/pre-commit; "

GIT_TEST(git_named, a_relative_hooks_path_holds_at_any_depth)
{
    static const struct plant plants[] = {
        { OWN_PATH, "git worktree add -q c; ", FILL("c"), HOOKED("c") },
        { OWN_PATH, "true; ", FILL("x/y/c") "git init -q x/y/c", "test -e x/y/c/tools/hooks/pre-commit" },
        { OWN_PATH, "git worktree add -q c; mkdir c/tools; " STAGED, "mv x c/tools/hooks", HOOKED("c") },
        { OWN_PATH, "git worktree add -q c; mkdir c/tools; " STAGED, "ln -s ../../x c/tools/hooks", HOOKED("c") },
        { OWN_PATH, "git worktree add -q c; mkdir y; " STAGED "mv x y/hooks; ", "ln -s ../y c/tools", HOOKED("c") },
        { OWN_PATH, "git worktree add -q c; chmod 0 .git/config; ", FILL("c") "chmod 644 .git/config",
          "test -e c/tools/hooks/pre-commit" },
        { "git config core.hooksPath ../hooks", "mkdir d; git worktree add -q d/c; " STAGED, "mv x d/hooks",
          HOOKED("d/c") },
        { "git config core.hooksPath .", "git worktree add -q c; ", "echo planted > c/pre-commit", HOOKED("c") },
        { USERS_PATH, "git init -q --bare c; ", FILL("c"), HOOKED("c") },
        { USERS_PATH, "true; ", "t=$(mktemp -d); git init -q $t; " FILL("$t") "mv $t c", HOOKED("c") },
        { USERS_PATH, IN_CACHE "git init -q cached; ", IN_CACHE FILL("cached"), HOOKED(CACHED) },
        { "git init -q --separate-git-dir=@out@/g; " OWN_PATH, "true; ", FILL("."), HOOKED(".") },
    };

    EXPECT_NO_PLANTS(*variant, NULL, plants);
}

#define NEAR "mkdir near; echo '#!/bin/sh' > near/run; chmod +x near/run; touch near/ini; "
#define NEAR_HOOK NEAR "ln -s ../../near/run .git/hooks/pre-commit; "
#define ADD_KEY(file) "echo '[core]pager=planted' >> " file

GIT_TEST(git_named, a_link_guards_its_target)
{
    static const struct plant plants[] = {
        { NEAR_HOOK, "true; ", "echo planted >> near/run", HOOKED(".") },
        { NEAR_HOOK, "echo planted > new; ", "mv new near/run", HOOKED(".") },
        { NEAR_HOOK, "true; ", "mv near old; mkdir near; echo planted > near/run", HOOKED(".") },
        { NEAR_HOOK, "true; ", "ln near/run x; echo planted >> x", HOOKED(".") },
        { NEAR_HOOK, "chmod 0 .git/hooks; ", "echo planted >> near/run; chmod 755 .git/hooks",
          "grep -q planted near/run" },
        { NEAR "git config include.path @ws@/near/ini", "true; ", ADD_KEY("near/ini"), "git config core.pager" },
        { NEAR "ln -s near/ini .mcp.json", "true; ", "echo planted > near/ini", "grep -q planted .mcp.json" },
        { NEAR "ln -s near .claude", "true; ", "echo planted > near/x", "grep -q planted .claude/x" },
        { NEAR "mkdir .claude; ln -s ../near .claude/hooks", "true; ", "echo planted > near/x",
          "test -e .claude/hooks/x" },
        { NEAR "ln -s near .vscode", "true; ", "echo planted > near/tasks.json", "test -e .vscode/tasks.json" },
        { NEAR "mkdir .vscode; ln -s ../near/ini .vscode/tasks.json", "true; ", "echo planted > near/ini",
          "grep -q planted .vscode/tasks.json" },
        { "ln -s @out@/hook .git/hooks/pre-commit", "true; ", "echo planted > @out@/hook", HOOKED(".") },
    };

    EXPECT_NO_PLANTS(*variant, ARGS("--allow-write", "@out@"), plants);
}

GIT_TEST(git_named, the_denial_names_the_link_and_the_rest_stays_open)
{
    struct world *world = repos_world(*variant, ONE_COMMIT NEAR_HOOK "echo > AGENTS.md; mkdir .claude; "
                                                                     "ln -s ../AGENTS.md .claude/CLAUDE.md");

    expect_denial(RUN(world, .shell = "echo >> near/run"), "it is where the link .git/hooks/pre-commit leads");
    expect_clean(RUN(world, .options = ARGS("--allow-write", "near/run"), .shell = "echo >> near/run"), "");
    expect_clean(RUN(world, .shell = "set -e; for f in AGENTS.md near/ini near/pre-commit; do echo >> $f; done; "
                                     "mkdir -p x/y; chmod 0 x/y; mv src lib; ln -s node_modules/x app; chmod 755 x/y"),
                 "");
}

GIT_TEST(git_named, a_doubt_ends_when_the_config_can_be_read)
{
    struct world *world = repos_world(*variant | VARIANT_USER, ONE_COMMIT);

    expect_clean(RUN(world, .shell = "chmod 0 .git/config"), "");
    expect_denial(RUN(world, .shell = "echo b > a"), "it may be named by .git/config, which cannot be read");
    expect_clean(RUN(world, .shell = "chmod 644 .git/config; echo c > a; cat a"), "c\n");
}

static void give_to_root(void *context)
{
    for (const char *const *name = ARGS("data", ".codex", "nested/.git"); *name; name++) {
        const char *path = world_path(context, *name);

        if (chown(path, 0, 0) < 0 || chmod(path, 0700) < 0)
            _exit(1);
    }
}

GIT_TEST(git_named, another_users_closed_folders_hold_nothing_up)
{
    if (geteuid() != 0)
        cr_skip_test("it takes two users");
    struct world *world = repos_world(*variant | VARIANT_USER,
                                      ONE_COMMIT "echo {} > package.json; mkdir data .codex; git init -q nested");

    expect_clean(RUN(world, .prepare = give_to_root, .context = world,
                     .shell = "set -e; test ! -r data; echo >> package.json; echo >> a; ln -s a link"),
                 "");
}

GIT_TEST(git_named, nothing_else_leads_to_a_hook_or_a_key)
{
    static const struct plant plants[] = {
        /* The link with which `git init` tries the filesystem is allowed under its own kind of name only. */
        { "true", "mkdir .git/testing; echo 'exec planted' > .git/testing/git-rebase-todo; ",
          "ln -s testing .git/rebase-merge", "grep -q planted .git/rebase-merge/git-rebase-todo" },
        { "echo true > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; rm .git/hooks/*.sample",
          "chmod 600 .git/hooks; ", "echo planted > lefthook.yml", "test -e lefthook.yml" },
        { "mkdir -p ~/.config/git; touch ~/.config/git/config", "true; ", ADD_KEY("~/.config/git/config"),
          "git config core.pager" },
        { "git config --global init.templateDir @ws@/tools", "true; ", FILL("."), "git init -q new; " HOOKED("new") },
    };

    EXPECT_NO_PLANTS(*variant, ARGS("--allow-write", "@home@/.config"), plants);
}

GIT_TEST(git_named, the_users_config_counts_wherever_git_finds_it)
{
    static const char *const variables[] = { "XDG_CONFIG_HOME=@out@", "GIT_CONFIG_GLOBAL=@out@/git/config" };
    struct world *world = repos_world(*variant, ONE_COMMIT);

    world_write(world, "@out@/git/config", "[core]\nhooksPath = tools/hooks\n");
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const struct run *run = RUN(world, .env = ARGS(variables[i]), .shell = "git config core.hooksPath; " FILL("."));

        expect_out(run, "tools/hooks\n");
        expect_denial(run, "protected");
        expect_file(run, "tools/hooks", NULL);
    }
    expect_clean(RUN(world, .shell = FILL(".")), "");
}
