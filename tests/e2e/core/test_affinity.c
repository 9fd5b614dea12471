/* The supervisor and the shim hold a thread to its core while it waits for a file. */
#include "common/affinity.h"
#include "tests/support/run.h"

static void need_two_cores(cpu_set_t *ret)
{
    if (sched_getaffinity(0, sizeof(*ret), ret) < 0 || CPU_COUNT(ret) < 2)
        cr_skip_test("a thread with one core is never held");
}

Test(affinity, is_as_the_caller_set_it_after_many_opens)
{
    need_two_cores(&(cpu_set_t){ 0 });
    FOR_EACH_WORLD(world) {
        world_write(world, "README.md", "readme");
        expect_clean(RUN(world, .argv = ARGS("@fixtures@/guest", "own-cores", "1000")), "ok\n");
        expect_clean(RUN(world, .argv = ARGS("@fixtures@/guest-static", "own-cores", "1000")), "ok\n");
    }
}

Test(affinity, that_is_set_during_a_hold_outlasts_it)
{
    struct affinity hold;
    cpu_set_t others, after;
    int cpu = sched_getcpu();

    need_two_cores(&others);
    CPU_CLR((size_t)cpu, &others);
    affinity_hold(&hold, 0, cpu);
    cr_assert(hold.is_held && sched_setaffinity(0, sizeof(others), &others) == 0);
    affinity_release(&hold);
    cr_expect(sched_getaffinity(0, sizeof(after), &after) == 0 && CPU_EQUAL(&after, &others));
}
