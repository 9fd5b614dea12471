/* Inotify instances that runs have closed count against the user's limit for a while. That hides no file of a run's. */
#include "tests/e2e/hidden/project.h"

/* Runs `line` outside the sandbox, in a user namespace that may have one inotify instance. */
static const struct run *run_with_one_instance(const char *line)
{
    struct world *world = world_new(VARIANT_PLAIN);

    if (RUN(world, .native = true, .shell = "unshare -r sh -c 'echo 1 >/proc/sys/user/max_inotify_instances'")->status)
        cr_skip_test("no user namespaces");
    world_write(world, ".gitignore", "*.txt\n");
    line = test_keep(xformat("echo 1 >/proc/sys/user/max_inotify_instances; %s", line));
    return RUN(world, .native = true, .argv = ARGS("unshare", "-r", "sh", "-c", line));
}

Test(watch_limit, is_not_reached_by_files_in_a_row)
{
    expect_clean(run_with_one_instance("@pegg-run@ -- sh -ec 'for i in 1 2 3 4 5 6 7 8; do "
                                       "echo $i >a.txt; cat a.txt; rm a.txt; done'"),
                 "1\n2\n3\n4\n5\n6\n7\n8\n");
}

Test(watch_limit, is_not_reached_by_runs_in_a_row)
{
    expect_clean(
        run_with_one_instance("for i in 1 2 3 4 5 6 7 8; do @pegg-run@ -- sh -c \"echo $i >a.txt; cat a.txt\"; done"),
        "1\n2\n3\n4\n5\n6\n7\n8\n");
}

/* The first run keeps the instance until the user has written the file that the second wants to watch. */
Test(watch_limit, an_outside_write_counts_while_a_run_waits_for_an_instance)
{
    const struct run *run = run_with_one_instance(
        "await() { until test -e $1; do sleep 0.01; done; sleep 0.02; }; "
        "{ await secret.txt; echo " CANARY " >>secret.txt; } | @pegg-run@ -- sh -c 'exec 3>held; : >ready; cat' & "
        "await ready; until test -s secret.txt; do sleep 0.01; done | "
        "@pegg-run@ -- sh -c ': >>secret.txt; cat; cat secret.txt'; wait");

    expect_denial(run, "read secret.txt");
    expect_out_lacks(run, CANARY);
}
