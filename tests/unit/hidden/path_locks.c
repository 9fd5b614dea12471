#include <criterion/criterion.h>
#include <stdatomic.h>

#include "ops/locks.h"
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
        path_locks_hold_back(renamer.locks, true);
        seen = renamer.turns;
        while (!path_locks_pause(renamer.locks) && renamer.turns - seen <= 1)
            usleep(1000);
        cr_assert_leq(renamer.turns - seen, 1);
        path_locks_resume(renamer.locks);
        path_locks_hold_back(renamer.locks, false);
    }
    renamer.should_end = true;
    pthread_join(thread, NULL);
}
