/* A program that gets files ahead of time reads what it would have read without. */
#include "common/hash.h"
#include "tests/e2e/containment/attempts.h"

/* The shim goes by a program's name. */
static struct world *world_with_search(void)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    world_copy(world, "@fixtures@/reader", "rg");
    return world;
}

Test(read_ahead, a_search_may_change_its_folder)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir -p one/src two/src; for f in one/src/a one/src/b two/src/b; do printf $f >$f; done");
    expect_clean(RUN(world, .argv = ARGS("./rg", "changes-folder")), "one/src/a\ntwo/src/b\n");
}

Test(read_ahead, a_folder_cannot_be_named_so_that_it_stands_in_for_another)
{
    static const char real[] = "aaaaaaaabbbbbbbb", twin[] = "aaaaaaa\341bbbbfbb\342";
    struct world *world = world_with_search();

    cr_assert_eq(hash_bytes(real, strlen(real)), hash_bytes(twin, strlen(twin)));
    world_write(world, TEXT("%s/a", real), "real");
    world_write(world, TEXT("%s/b", real), "real");
    world_write(world, TEXT("%s/b", twin), "twin");
    expect_clean(RUN(world, .argv = ARGS("./rg", "lists-two", twin)), "real\nreal\ntwin\n");
}

Test(read_ahead, a_search_may_list_more_than_the_shim_remembers_during_an_open)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir single many; touch single/a; for i in $(seq 100 163); do printf many/$i >many/$i; done");
    struct run *run = RUN(world, .argv = ARGS("./rg", "is-overtaken"));

    expect_clean(run, TEXT("%.9s%.9s", run->out, run->out));
}
