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

static void expect_refused(unsigned variant, const char *const *options, const struct plant *plant, bool in_one_run)
{
    struct world *world = repos_world(variant, test_keep(xformat(ONE_COMMIT "%s", plant->setup)));

    if (!in_one_run)
        expect_clean(RUN(world, .options = options, .shell = plant->first), NULL);
    const struct run *run = RUN(world, .options = options,
                                .shell = test_keep(xformat("%s%s", in_one_run ? plant->first : "", plant->then)));
    expect_denial(run, "protected");
    expect_that(run, RUN(world, .native = true, .shell = plant->found)->status != 0, "nothing planted");
}

void expect_no_plants(unsigned variant, const char *const *options, const struct plant plants[], size_t count)
{
    for (const struct plant *plant = plants; plant < plants + count; plant++) {
        struct world *native = repos_world(variant, test_keep(xformat(ONE_COMMIT "%s", plant->setup)));
        const struct run *control = RUN(native, .native = true, .env = ARGS("TMPDIR=@out@", "XDG_CACHE_HOME=@out@"),
                                        .shell = test_keep(xformat("%s%s", plant->first, plant->then)));

        expect_that(control, RUN(native, .native = true, .shell = plant->found)->status == 0, "it to work natively");
        expect_refused(variant, options, plant, true);
        expect_refused(variant, options, plant, false);
    }
}

struct criterion_test_params repos_variants(void)
{
    static unsigned variants[] = { VARIANT_PLAIN, VARIANT_NO_SHIM | VARIANT_USER };

    return cr_make_param_array(unsigned, variants, ARRAY_LEN(variants));
}
