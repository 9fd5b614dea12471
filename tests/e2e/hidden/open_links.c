/* A run links a file of the user's that it already has open. */
#include "tests/support/scratch.h"
#include "tests/support/ways.h"

Test(open_links, stay_writable_whatever_descriptors_came_first)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "exec 3>>a 4>>a; ln a b && echo 1 >>b && echo 2 >>b && echo 3 >&3 && exec 3>&- 4>&- &&"
                       " echo 4 >>b && cat a";

    world_write(world, "a", "");
    expect_clean(RUN(world, .shell = line), "1\n2\n3\n4\n");
    expect_clean(RUN(world, .shell = "echo 5 >>a"), "");

    run_setup(world, test_keep(xformat("mv b %s", world->outside)));
    expect_denial(RUN(world, .shell = "echo 6 >>a"), "edit a");
    cr_expect_str_eq(world_read(world, "a"), "1\n2\n3\n4\n5\n");
}
