#include "tests/e2e/undo/project.h"

#define WORK "echo edit >>a; echo staged >staged; git add staged; printf 'z\\ny\\n' >notes.md; chmod 640 notes.md"

struct world *project_new(unsigned variant)
{
    struct world *world = world_new(variant);

    world_write(world, "@home@/.gitconfig", "[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n");
    world_write(world, ".gitignore", "build/\nnode_modules/\n.env\n");
    run_setup(world, "git init -q; mkdir src; echo a >a; echo b >b; echo m >src/m.c; git add .; git commit -qm one; "
                     "echo more >>b; git commit -qam two; " WORK);
    return world;
}

void project_add_worktree(const struct world *world, const char *folder)
{
    run_setup(world, test_keep(xformat("git worktree add -qb side %s; cd %s; " WORK, folder, folder)));
}

const char *project_state(const struct world *world, const char *folder)
{
    return run_setup(world, test_keep(xformat("cd %s; find . -name .git -prune -o -printf '%%p %%m %%y %%l\\n' | sort; "
                                              "find . -name .git -prune -o -type f -exec cksum {} + | sort; "
                                              "git for-each-ref; git symbolic-ref HEAD; git reflog; git ls-files -s; "
                                              "git status --porcelain; git worktree list; git fsck --no-dangling 2>&1; "
                                              "find \"$(git rev-parse --git-common-dir)\" -name '*.lock'",
                                              folder)));
}

const char *project_newest(const struct world *world)
{
    const char *out = CHANGES(world)->out;

    return test_keep(xstrndup(out, strcspn(out, " ")));
}
