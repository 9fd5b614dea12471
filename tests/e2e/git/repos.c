#include "tests/e2e/git/repos.h"

struct world *repos_world(unsigned variant, const char *setup)
{
    struct world *world = world_new(variant);
    AUTO_FREE char *line = xformat("set -e; git init -q @out@/lib; (cd @out@/lib; echo lib > lib.txt; git add .; "
                                   "git commit -qm lib); %s",
                                   setup);

    world_write(world, "@home@/.gitconfig",
                "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n"
                "[protocol \"file\"]\nallow = always\n");
    const struct run *run = RUN(world, .native = true, .env = GIT_ENV, .shell = line);
    cr_assert_eq(run->status, 0, "%s", run_describe(run));
    return world;
}

struct criterion_test_params repos_variants(void)
{
    static unsigned variants[] = { VARIANT_PLAIN, VARIANT_NO_SHIM | VARIANT_USER };

    return cr_make_param_array(unsigned, variants, ARRAY_LEN(variants));
}
