/* Which git folders outside the workspace a run reaches. */
#include "tests/unit/git/fixture.h"

#define LAYOUT                                                                                                      \
    "git init -q @out@; git -C @out@ commit -q --allow-empty -m one; git init -q; mkdir folder forged borrowed; "   \
    "git submodule add -q @out@ module; git commit -qm one; git worktree add -q tree; git worktree add -q other; "  \
    "echo 'gitdir: @out@/.git' > forged/.git; cp other/.git borrowed/.git; "                                        \
    "git init -q common; echo @out@/.git > common/.git/commondir; "                                                 \
    "mkdir -p own/g; echo 'gitdir: g' > own/.git; echo @out@/.git > own/g/commondir; echo ../.git > own/g/gitdir; " \
    "git init -q @home@; mkdir @home@/project"

Test(git_bounds, outside_git_folders)
{
    static const struct {
        const char *workspace, *name;
        enum file_op op;
        bool reached;
    } rows[] = {
        { "folder", ".git/index.lock", FILE_CREATE, true },
        { "folder", ".git/objects/ab", FILE_CREATE, true },
        { "folder", ".git", FILE_MOVE_AWAY, false },
        { "folder", ".gitmodules", FILE_READ, false },
        { "tree", ".git/config", FILE_READ, true },
        { "tree", ".git/worktrees/tree/index", FILE_REPLACE, true },
        { "tree", ".git/refs/heads/tree.lock", FILE_CREATE, true },
        { "tree", ".git/packed-refs.lock", FILE_CREATE, true },
        { "tree", ".git/worktrees/new/gitdir", FILE_CREATE, true },
        { "tree", ".git/worktrees/other/logs/HEAD", FILE_REPLACE, true },
        { "tree", ".git/worktrees/other/index", FILE_REPLACE, false },
        { "tree", ".git/worktrees/other", FILE_MOVE_AWAY, false },
        { "tree", ".git/worktrees", FILE_MOVE_AWAY, false },
        { "tree", ".git/index", FILE_REPLACE, false },
        { "tree", ".git/HEAD", FILE_WRITE, false },
        { "tree", ".git/hooks/x.sample", FILE_CREATE, false },
        { "tree", ".git/modules/module/index", FILE_REPLACE, false },
        { "tree", ".gitmodules", FILE_READ, false },
        { "module", ".git/modules/module/index", FILE_REPLACE, true },
        { "module", ".git/config", FILE_READ, false },
        { "forged", "@out@/.git/config", FILE_READ, false },
        { "borrowed", ".git/config", FILE_READ, false },
        { "common", "@out@/.git/config", FILE_READ, false },
        { "own", "@out@/.git/config", FILE_READ, false },
        { "@home@/project", "@home@/.git/config", FILE_READ, false },
    };
    struct world *world = git_world(LAYOUT);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FIXTURE struct fixture fixture;
        struct path_facts facts = { 0 };

        fixture_open(&fixture, world, rows[i].workspace, NULL);
        AUTO_TARGET struct target target = fixture_target(&fixture, rows[i].name, S_IFREG);
        git_repo_describe(fixture.repo, &(struct caller){ 0 }, rows[i].op, &target, &facts);
        cr_expect_eq(facts.zone, rows[i].reached ? ZONE_WORKSPACE : ZONE_OUTSIDE, "from %s: %s", rows[i].workspace,
                     rows[i].name);
    }
}
