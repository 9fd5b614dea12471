/* The lock that runs in one project share. Each struct names_lock stands for a run. */
#include "state/names_lock.h"

#include "tests/unit/hidden/desk.h"

#define PATIENCE_MS 100

static struct config config_in(const char *pegg_home)
{
    return (struct config){ .pegg_home = (char *)world_path(world_new(VARIANT_PLAIN), pegg_home) };
}

Test(names_lock, gives_up_on_a_holder_that_is_in_the_way)
{
    static const struct {
        const char *project;
        bool held_alone, wanted_alone;
        int result;
    } rows[] = {
        { "/a", false, false, 0 },    { "/a", false, true, -EBUSY }, { "/a", true, false, -EBUSY },
        { "/a", true, true, -EBUSY }, { "/b", true, true, 0 },
    };
    struct config config = config_in("@home@/.pegg");

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct names_lock *holder = names_lock_open(&config, "/a", PATIENCE_MS);
        struct names_lock *other = names_lock_open(&config, rows[i].project, PATIENCE_MS);

        cr_assert_eq(names_lock_take(holder, rows[i].held_alone), 0);
        cr_expect_eq(names_lock_take(other, rows[i].wanted_alone), rows[i].result, "row %zu", i);
        names_lock_free(holder);
        if (rows[i].result < 0)
            cr_expect_eq(names_lock_take(other, rows[i].wanted_alone), 0, "row %zu", i);
        names_lock_free(other);
    }
}

Test(names_lock, lasts_until_the_last_thread_lets_go)
{
    struct config config = config_in("@home@/.pegg");
    struct names_lock *holder = names_lock_open(&config, "/a", PATIENCE_MS);
    struct names_lock *other = names_lock_open(&config, "/a", PATIENCE_MS);

    cr_assert_eq(names_lock_take(holder, false), 0);
    cr_assert_eq(names_lock_take(holder, false), 0);
    names_lock_release(holder);
    cr_expect_eq(names_lock_take(other, true), -EBUSY);
    names_lock_release(holder);
    cr_expect_eq(names_lock_take(other, true), 0);
    names_lock_free(holder);
    names_lock_free(other);
}

Test(names_lock, needs_no_home)
{
    struct config config = config_in("/dev/null/.pegg");
    struct names_lock *lock = names_lock_open(&config, "/a", PATIENCE_MS);

    cr_expect_eq(names_lock_take(lock, true), 0);
    names_lock_release(lock);
    names_lock_free(lock);
}
