/* pegg-run alone is killed. Its stderr ends only once the run's temp files are gone. */
#include <signal.h>
#include <stdio.h>

#include "tests/support/canaries.h"
#include "tests/support/scratch.h"

static void kill_and_expect_no_folder(struct run *run, pid_t victim)
{
    kill(victim, SIGKILL);
    run_wait(run);
    AUTO_STRLIST struct strlist left = scratch_names(world_path(run->world, "@root@/temp"));
    cr_assert_eq(left.count, 0, "%s is left\n%s", left.items[0], run_describe(run));
}

Test(temp_files, go_whenever_the_supervisor_is_killed)
{
    struct world *world = world_new(VARIANT_PLAIN);
    uint64_t seed = 1;

    world_folder(world, "@root@/temp");
    for (int moment = 0; moment < test_size(30, 100); moment++) {
        struct run *run = START(world, .env = ARGS("TMPDIR=@root@/temp"),
                                .shell = moment % 2 ? "mkdir -p $TMPDIR/a/b; read line" : "mkdir $TMPDIR/a");

        usleep(random_below(&seed, 1U << random_below(&seed, 15)));
        kill_and_expect_no_folder(run, run->pid);
    }
}

Test(temp_files, go_when_the_job_is_killed_before_the_command_is_approved)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_folder(world, "@root@/temp");
    world_write(world, "@home@/.pegg/pegg.json", "{\"permission\": {\"default\": \"ask\"}}");
    struct run *run = START(world, .env = ARGS("TMPDIR=@root@/temp"),
                            .options = ARGS("--approver", "echo asked >&2; sleep 100", "-c", "touch file"));
    run_await_err(run, "asked\n");
    kill_and_expect_no_folder(run, -run->pid);
}

Test(temp_files, private_names_go_unless_someone_has_replaced_them)
{
    FOR_EACH_WORLD(world) {
        struct run *run = START(world, .shell = "while read line; do mktemp $line; done");
        const char *made[] = { run_ask(run, "-p /tmp"), run_ask(run, "-d -p /tmp"), run_ask(run, "-p /dev/shm") };
        const char *replaced = run_ask(run, "-p /tmp");

        run_setup(world, TEXT("test -f %s && test -d %s && test -f %s && mv $(mktemp -p /tmp) %s", made[0], made[1],
                              made[2], replaced));
        kill(run->pid, SIGKILL);
        run_wait(run);
        for (size_t i = 0; i < ARRAY_LEN(made); i++)
            cr_expect_lt(remove(made[i]), 0, "%s was left", made[i]);
        cr_expect_eq(remove(replaced), 0, "%s was not the run's", replaced);
    }
}

Test(temp_files, private_names_go_even_as_they_are_being_made)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *prefix = TEXT("/dev/shm/pegg-test-%d-", getpid());
    const char *line = TEXT("i=0; while true >%s$i; do [ $i = 0 ] && echo started; i=$((i + 1)); done", prefix);
    uint64_t seed = 1;

    for (int moment = 0; moment < test_size(15, 400); moment++) {
        struct run *run = START(world, .shell = line);

        run_await(run, "started\n");
        usleep(random_below(&seed, 2000));
        kill(run->pid, SIGKILL);
        run_wait(run);
        cr_assert_str_empty(run_setup(world, TEXT("rm -fv %s*", prefix)));
    }
}
