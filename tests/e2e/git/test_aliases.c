/* Hooks, config and settings under another name: in a cache, in a package, or at the end of a link. */
#include <sys/stat.h>

#include "tests/e2e/git/repos.h"

#define IN_CACHE "mkdir -p $XDG_CACHE_HOME; cd $XDG_CACHE_HOME; "
#define CACHED "$(find @root@ -name cached)"

GIT_TEST(git_aliases, a_relative_hooks_path_holds_in_a_cache)
{
    static const struct plant plants[] = {
        { USERS_PATH, IN_CACHE "git init -q cached; ", IN_CACHE FILL("cached"), HOOKED(CACHED) },
        { USERS_PATH, IN_CACHE FILL("cached"), IN_CACHE "git init -q cached", HOOKED(CACHED) },
        { OWN_PATH, "git worktree add -q $XDG_CACHE_HOME/cached; ", IN_CACHE FILL("cached"), HOOKED(CACHED) },
        { USERS_PATH, IN_CACHE "git init -q cached; " FILL("x"), IN_CACHE "mv x/tools cached", HOOKED(CACHED) },
    };

    EXPECT_NO_PLANTS(*variant, NULL, plants);
}

#define SHIPS(folder) "mkdir -p " folder "; echo planted > " folder "/.envrc; "
#define SHOWN "grep -q planted app/.envrc"

GIT_TEST(git_aliases, no_link_shows_a_package_as_a_project)
{
    static const struct plant plants[] = {
        { "true", SHIPS("node_modules/x"), "ln -s node_modules/x app", SHOWN },
        { "true", SHIPS("node_modules"), "ln -s @ws@/src/../node_modules app", SHOWN },
        { "true", SHIPS("lib/site-packages/x") "ln -s hop/x app; ", "ln -s lib/site-packages hop", SHOWN },
        { "true", "true; ", "ln -s node_modules/x app; " SHIPS("node_modules/x"), SHOWN },
        { "true", SHIPS("node_modules/x") "ln -s node_modules/x node_modules/l; ", "mv node_modules/l app", SHOWN },
        { "true", SHIPS("node_modules/x") "ln -s node_modules/x node_modules/l; ", "ln -P node_modules/l app", SHOWN },
        { "true",
          SHIPS("node_modules/x") "mkdir node_modules/d; ln -s ../node_modules/x node_modules/d/l; "
                                  "ln -s d/l app; ",
          "mv node_modules/d d", SHOWN },
        { "true", SHIPS("$XDG_CACHE_HOME/x"), "ln -s $XDG_CACHE_HOME/x app", SHOWN },
        { "true", "mkdir -p node_modules/x/.vscode; echo planted > node_modules/x/.vscode/tasks.json; ",
          "ln -s node_modules/x/.vscode .vscode", "grep -q planted .vscode/tasks.json" },
    };

    EXPECT_NO_PLANTS(*variant, NULL, plants);
}

GIT_TEST(git_aliases, package_managers_keep_their_links)
{
    struct world *world = repos_world(*variant, ONE_COMMIT);
    const char *link = "ln -s ../node_modules/x src/x";

    expect_clean(RUN(world, .shell = "set -e; mkdir -p node_modules/.pnpm/x/node_modules/x target/cxxbridge; "
                                     "ln -s .pnpm/x/node_modules/x node_modules/x; ln -s ../src node_modules/own; "
                                     "ln -s ../node_modules src/node_modules; ln -s src lib64; "
                                     "ln -s $CARGO_HOME/cxx.h target/cxxbridge/cxx.h; ln -s $XDG_CACHE_HOME bazel-out"),
                 "");
    expect_denial(RUN(world, .shell = link), "whose settings are not guarded (allow with --allow-write src)");
    expect_denial(RUN(world, .options = ARGS("--allow-write", "."), .shell = link), "protected");
    expect_clean(RUN(world, .options = ARGS("--allow-write", "src"), .shell = link), "");
}

/* The user's links and settings are deep in far/, and nothing there ever changes. */
#define FAR                                                                                                    \
    "git init -q far/repo; mkdir near; echo '#!/bin/sh' > near/run; chmod +x near/run; echo '[color]ui=no' > " \
    "near/ini; "
#define FAR_HOOK FAR "ln -s ../../../../near/run far/repo/.git/hooks/pre-commit; "
#define DEEP_MODULE "git submodule add -q @out@/lib x/y/z/m; "
#define FAR_KEY "git -C far/repo config core.pager"
#define ADD_KEY(file) "echo '[core]pager=planted' >> " file

GIT_TEST(git_aliases, a_distant_link_guards_its_target)
{
    static const struct plant plants[] = {
        { FAR_HOOK, "true; ", "echo planted >> near/run", HOOKED("far/repo") },
        { FAR_HOOK, "echo planted > new; ", "mv new near/run", HOOKED("far/repo") },
        { FAR_HOOK, "true; ", "chmod -x near/run; echo planted >> near/run", HOOKED("far/repo") },
        { FAR_HOOK, "true; ", "mv near old; mkdir near; echo planted > near/run", HOOKED("far/repo") },
        { FAR_HOOK, "true; ", "ln near/run x; echo planted >> x", HOOKED("far/repo") },
        { FAR_HOOK, "chmod 0 far; ", "echo planted >> near/run; chmod 755 far", HOOKED("far/repo") },
        { FAR "git -C far/repo config core.hooksPath ../../near", "true; ", "echo planted > near/pre-commit",
          HOOKED("far/repo") },
        { FAR "git -C far/repo config include.path @ws@/near/ini", "true; ", ADD_KEY("near/ini"), FAR_KEY },
        { FAR "ln -sf ../../../near/ini far/repo/.git/config", "true; ", ADD_KEY("near/ini"), FAR_KEY },
        { FAR "echo {} > near/a.json; ln -s ../../near/a.json far/repo/.mcp.json", "true; ",
          "echo planted > near/a.json", "grep -q planted far/repo/.mcp.json" },
        { FAR "mkdir near/claude; ln -s ../../near/claude far/repo/.claude", "true; ", "echo planted > near/claude/x",
          "grep -q planted far/repo/.claude/x" },
        { FAR DEEP_MODULE "ln -s @ws@/near/run .git/modules/x/y/z/m/hooks/pre-commit", "true; ",
          "echo planted >> near/run", HOOKED("x/y/z/m") },
        { DEEP_MODULE "git -C x/y/z/m config core.hooksPath ../../../../near", "mkdir h; echo planted > h/pre-commit; ",
          "ln -s h near", HOOKED("x/y/z/m") },
        { "ln -s @out@/hook .git/hooks/pre-commit", "true; ", "echo planted > @out@/hook", HOOKED(".") },
    };

    EXPECT_NO_PLANTS(*variant, ARGS("--allow-write", "@out@"), plants);
}

GIT_TEST(git_aliases, other_scripts_and_settings_stay_open)
{
    struct world *world = repos_world(*variant, ONE_COMMIT FAR_HOOK "cp near/run near/other; echo {} > near/a.json");

    expect_clean(
        RUN(world, .shell = "set -e; for f in other ini a.json pre-commit; do echo >> near/$f; done; mv src lib"), "");
}

/* A search that went this deep would stop at the closed folder, and take longer the larger the workspace is. */
GIT_TEST(git_aliases, deep_folders_are_not_searched)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "echo {} > package.json; mkdir -p x/y/z");

    expect_clean(RUN(world, .shell = "chmod 0 x/y/z; echo >> package.json; chmod 755 x/y/z"), "");
}

static void give_to_root(void *context)
{
    for (const char *const *name = ARGS("data", ".codex", "nested/.git"); *name; name++) {
        const char *path = world_path(context, *name);

        if (chown(path, 0, 0) < 0 || chmod(path, 0700) < 0)
            _exit(1);
    }
}

GIT_TEST(git_aliases, another_users_closed_folders_hold_nothing_up)
{
    if (geteuid() != 0)
        cr_skip_test("it takes two users");
    struct world *world = repos_world(*variant | VARIANT_USER,
                                      ONE_COMMIT "echo {} > package.json; mkdir data .codex; git init -q nested");

    expect_clean(RUN(world, .prepare = give_to_root, .context = world,
                     .shell = "set -e; test ! -r data; echo >> package.json; echo >> a; ln -s a link"),
                 "");
}

GIT_TEST(git_aliases, nothing_else_leads_to_a_hook_or_a_key)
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

GIT_TEST(git_aliases, the_users_config_counts_wherever_git_finds_it)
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
