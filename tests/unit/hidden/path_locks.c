#include <criterion/criterion.h>
#include <poll.h>
#include <stdatomic.h>

#include "ops/locks.h"
#include "proc/outside.h"
#include "tests/support/world.h"

struct renamer {
    struct path_locks *locks;
    atomic_uint turns;
    atomic_bool should_end;
};

static void *rename_without_rest(void *context)
{
    struct renamer *renamer = context;
    struct lock_need held;

    while (!renamer->should_end) {
        path_locks_take(renamer->locks, (struct lock_need){ LOCKED_ALONE, AMONG_THREADS }, &held);
        renamer->turns++;
        usleep(10000);
        path_locks_release(renamer->locks, &held);
    }
    return NULL;
}

Test(path_locks, a_pause_is_not_kept_out_by_one_rename_after_another, .timeout = 60)
{
    struct config config = { .pegg_home = (char *)world_new(VARIANT_PLAIN)->home };
    static struct renamer renamer;
    pthread_t thread;

    renamer.locks = path_locks_new(&config, NULL);
    cr_assert_eq(pthread_create(&thread, NULL, rename_without_rest, &renamer), 0);
    for (unsigned round = 0, seen = 0; round < 20; round++, seen = renamer.turns) {
        while (renamer.turns == seen)
            usleep(1000);
        seen = renamer.turns;
        cr_assert(path_locks_pause(renamer.locks, 2));
        cr_expect_leq(renamer.turns - seen, 20);
        path_locks_resume(renamer.locks);
    }
    renamer.should_end = true;
    pthread_join(thread, NULL);
}

static int count_turn(void *context)
{
    ((struct renamer *)context)->turns++;
    return 0;
}

static void *rename_with_help_from_outside(void *context)
{
    struct renamer *renamer = context;
    struct lock_need held;

    outside_leave();
    path_locks_take(renamer->locks, (struct lock_need){ LOCKED_ALONE, AMONG_THREADS }, &held);
    outside_call(count_turn, renamer);
    path_locks_release(renamer->locks, &held);
    return NULL;
}

Test(path_locks, a_pause_serves_the_job_that_a_change_waits_for, .timeout = 60)
{
    struct config config = { .pegg_home = (char *)world_new(VARIANT_PLAIN)->home };
    struct pollfd jobs = { outside_open(), POLLIN, 0 };
    static struct renamer renamer;
    pthread_t thread;

    renamer.locks = path_locks_new(&config, NULL);
    cr_assert_eq(pthread_create(&thread, NULL, rename_with_help_from_outside, &renamer), 0);
    cr_assert_eq(poll(&jobs, 1, -1), 1);
    cr_assert_not(path_locks_pause(renamer.locks, 0));
    cr_assert(path_locks_pause(renamer.locks, 20));
    cr_expect_eq(renamer.turns, 1);
    path_locks_resume(renamer.locks);
    pthread_join(thread, NULL);
}
