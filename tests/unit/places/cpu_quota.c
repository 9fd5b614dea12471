#include "proc/cpu_quota.h"

#include <criterion/criterion.h>

#include "tests/support/world.h"

Test(cpu_quota, counts_in_the_own_group_and_in_any_above_it)
{
    static const struct {
        const char *groups, *file, *text;
        bool applies;
    } rows[] = {
        { "0::/\n", "cpu.max", "200000 100000\n", true },
        { "0::/\n", "cpu.max", "max 100000\n", false },
        { "0::/user/job\n", "user/job/cpu.max", "50000 100000\n", true },
        { "0::/user/job", "user/cpu.max", "50000 100000\n", true },
        { "0::/user/job\n", "user/other/cpu.max", "50000 100000\n", false },
        { "3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/\n", "cpu/cpu.cfs_quota_us", "50000\n", true },
        { "2:cpu:/job\n", "cpu/job/cpu.cfs_quota_us", "-1\n", false },
        { "3:cpuset:/job\n2:cpu:/\n", "cpu/job/cpu.cfs_quota_us", "50000\n", false },
        { "\nodd\n0:\n", "cpu.max", "50000 100000\n", false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        world_write(world, rows[i].file, rows[i].text);
        cr_expect_eq(cpu_quota_applies(rows[i].groups, world->workspace), rows[i].applies, "row %zu", i);
    }
}
