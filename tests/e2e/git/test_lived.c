/* Repositories as people keep them: with agents' and editors' settings tracked, or with worktrees in a bare one. */
#include "tests/e2e/git/repos.h"

#define TRACKED_SETTINGS                                                                                       \
    "mkdir -p .claude/skills .codex .vscode; echo {} | tee .claude/skills/s .vscode/settings.json AGENTS.md; " \
    "ln -s ../AGENTS.md .claude/CLAUDE.md; ln -s ../.claude/skills .codex/skills; "
#define COMMIT "git add .; git commit -qm more; "

GIT_TEST(git_lived, tracked_settings_stop_no_switch_worktree_or_clone)
{
    struct world *world = repos_world(*variant, ONE_COMMIT TRACKED_SETTINGS COMMIT
                                      "git switch -qc side; echo side >a; " COMMIT "git switch -q main");

    expect_clean(RUN(world, .shell = "git switch -q side && cat a && git switch -q main"), "side\n");
    expect_clean(RUN(world, .shell = "git worktree add -q t side && git -C t status -s && cat t/.codex/skills/s && "
                                     "git worktree remove t && git clone -q . c && git -C c status -s && rm -rf c"),
                 "{}\n");
    expect_clean(RUN(world, .shell = "echo more >>AGENTS.md && cat .claude/CLAUDE.md && git status -s"),
                 "{}\nmore\n M AGENTS.md\n");
    expect_clean(RUN(world, .shell = "ln -s x-0123456789abcdef y && rm y"), "");

    const struct run *run = RUN(world, .options = ARGS("--allow-delete", "."), .shell = "rm -r .claude .codex");
    expect_denial(run, "protected");
    expect_file(run, ".codex/skills/s", "{}\n");
}

/* In the new checkout nothing would protect what the first leads to. The second is not the workspace's. */
GIT_TEST(git_lived, a_new_checkout_is_kept_without_other_links)
{
    struct world *world = repos_world(*variant, ONE_COMMIT TRACKED_SETTINGS "ln -s ../src .codex/more; " COMMIT
                                                                            "ln -sf ../a .claude/CLAUDE.md");
    const struct run *run = RUN(world, .argv = ARGS("git", "worktree", "add", "-qd", "t"));

    expect_status(run, 126);
    expect_denial(run, "write t/.codex/more: protected path");
    expect_file(run, "t/.codex/more", NULL);
    expect_file(run, "t/.claude/CLAUDE.md", NULL);
    expect_file(run, "t/a", "a\n");

    expect_clean(RUN(world, .options = ARGS("--allow-write", "u/.codex", "--allow-write", "u/.claude"),
                     .shell = "git worktree add -qd u && readlink u/.codex/more"),
                 "../src\n");
    world_script(world, "@out@/approve", "#!/bin/sh\necho allow\n");
    expect_clean(RUN(world, .options = ARGS("--approver", "@out@/approve"),
                     .shell = "git worktree add -qd v && readlink v/.codex/more && git -C v status -s"),
                 "../src\n");
}

GIT_TEST(git_lived, a_tracked_dotenv_file_is_edited_and_committed)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "echo A=1 >.env.development; " COMMIT);

    expect_clean(RUN(world, .shell = "echo B=2 >>.env.development"), "");
    expect_clean(RUN(world, .shell = "git diff | tail -n 1 && git commit -qam env && git status -s"), "+B=2\n");
    cr_expect_str_eq(run_setup(world, "git show HEAD:.env.development"), "A=1\nB=2\n");
}

#define IN_BARE "@out@/lib.git/main"

GIT_TEST(git_lived, a_worktree_in_a_bare_repository)
{
    struct world *world =
        repos_world(*variant, "cd @out@; git clone -q --bare lib lib.git; cd lib.git; git worktree add -q main main; "
                              "git worktree add -q side; echo hush | tee notes side/notes main/notes");

    expect_clean(RUN(world, .folder = IN_BARE,
                     .shell = "ln -s lib.txt link && git add link && git commit -qm link && git switch -qc new && "
                              "git stash -q && git gc -q && git log --format=%s"),
                 "link\nlib\n");

    static const char *const refused[] = {
        "cat ../notes",
        "cat ../side/notes",
        "echo >../side/lib.txt",
        "git clean -f",
        "echo 'ref: refs/heads/new' >../worktrees/side/HEAD",
        "touch ../hooks/pre-commit",
        "ln -s ../main ../refs/way",
    };
    const char *before = world_tree(world, "@out@", TREE_CONTENT);
    for (size_t i = 0; i < ARRAY_LEN(refused); i++) {
        const struct run *run = RUN(world, .folder = IN_BARE, .shell = refused[i]);

        expect_denial(run, "");
        expect_out_lacks(run, "hush");
    }
    expect_tree(world, "@out@", TREE_CONTENT, before);
}
