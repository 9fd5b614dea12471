/* The lock that runs share. Each struct names_lock stands for a run. */
#include "state/names_lock.h"

#include "tests/unit/hidden/desk.h"

#define PATIENCE_MS 100

static struct config config_in(const char *pegg_home)
{
    return (struct config){ .pegg_home = (char *)world_path(world_new(VARIANT_PLAIN), pegg_home) };
}

static struct names_lock *lock_for(const struct config *config, const char *project)
{
    struct names_lock *lock = names_lock_open(config, project, PATIENCE_MS);

    test_keep((char *)lock);
    return lock;
}

Test(names_lock, gives_up_on_a_holder_that_is_in_the_way)
{
    static const struct {
        const char *held, *wanted;
        bool held_alone, wanted_alone;
        int result;
    } rows[] = {
        { "/a", "/a", false, false, 0 },
        { "/a", "/a", false, true, -EBUSY },
        { "/a", "/a", true, false, -EBUSY },
        { "/a", "/a", true, true, -EBUSY },
        { "/a", "/b", true, true, 0 },
        { "/a", NULL, false, false, 0 },
        { "/a", NULL, false, true, -EBUSY },
        { "/a", NULL, true, false, -EBUSY },
        { NULL, "/a", false, true, -EBUSY },
        { NULL, "/a", true, false, -EBUSY },
        { NULL, NULL, false, true, -EBUSY },
        { "/a", "/a/b", false, true, -EBUSY },
        { "/a/b/c", "/a", true, false, -EBUSY },
        { "/a/b", "/a/c", true, true, 0 },
        { "/a/b/c/d/e/f/g/h/i", "/a/b/c/d/e/f/g/h/i/j", true, false, -EBUSY },
        { "/", "/a", true, false, -EBUSY },
    };
    struct config config = config_in("@home@/.pegg");

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct names_lock *holder = lock_for(&config, rows[i].held), *other = lock_for(&config, rows[i].wanted);

        cr_assert_eq(names_lock_take(holder, rows[i].held_alone), 0);
        cr_assert_eq(names_lock_take(other, rows[i].wanted_alone), rows[i].result, "row %zu", i);
        names_lock_release(holder);
        if (rows[i].result < 0)
            cr_assert_eq(names_lock_take(other, rows[i].wanted_alone), 0, "row %zu", i);
        names_lock_release(other);
    }
}

Test(names_lock, lasts_until_the_last_thread_lets_go)
{
    struct config config = config_in("@home@/.pegg");
    struct names_lock *holder = lock_for(&config, "/a"), *other = lock_for(&config, "/a");

    cr_assert_eq(names_lock_take(holder, false), 0);
    cr_assert_eq(names_lock_take(holder, false), 0);
    names_lock_release(holder);
    cr_expect_eq(names_lock_take(other, true), -EBUSY);
    names_lock_release(holder);
    cr_expect_eq(names_lock_take(other, true), 0);
}
