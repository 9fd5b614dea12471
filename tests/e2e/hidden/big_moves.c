/* A folder is looked through before it is renamed, which takes long if it is large. */
#include <limits.h>
#include <sys/inotify.h>

#include "tests/e2e/hidden/project.h"

#define FILL_BIG "mkdir -p big/in; cd big/in; seq 30000 | xargs touch"

/* The most opens of `name` that came during a rename's first walk of big/in, which is for its verdict. */
static unsigned most_opens_during_a_walk(int events, int inner, const char *name)
{
    _Alignas(struct inotify_event) char batch[4096];
    unsigned most = 0, opens = 0;
    unsigned walks = 0;

    for (ssize_t got; (got = read(events, batch, sizeof(batch))) > 0;) {
        for (ssize_t at = 0; at < got;) {
            const struct inotify_event *event = (const void *)(batch + at);

            opens = walks == 1 ? opens + (event->len && str_eq(event->name, name)) : 0;
            most = opens > most ? opens : most;
            walks = event->mask & IN_MOVED_FROM ? 0 : walks + (event->wd == inner && !event->len);
            at += (ssize_t)(sizeof(*event) + event->len);
        }
    }
    return most;
}

Test(big_moves, hold_up_no_open_elsewhere)
{
    struct world *world = world_new(VARIANT_PLAIN);
    static const char *const opens[] = { "true <read", "true >written" };
    static const char *const names[] = { "read", "written" };

    run_setup(world, "touch read written other; " FILL_BIG);
    for (size_t i = 0; i < 2 * ARRAY_LEN(opens); i++) {
        AUTO_CLOSE int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        int inner = inotify_add_watch(events, world_path(world, "big/in"), IN_OPEN);

        inotify_add_watch(events, world->workspace, IN_OPEN | IN_CLOSE | IN_MOVED_FROM);
        world->variant ^= VARIANT_NO_SHIM;
        /* Each turn sleeps, so that the events fit in the kernel's queue. */
        struct run *run =
            RUN(world, .shell = test_keep(xformat("{ mv big b; mv b big; mv big b; mv b big; touch $TMPDIR/done; } & "
                                                  "until test -e $TMPDIR/done; do %s; sleep 0.001; done",
                                                  opens[i / 2])));
        expect_clean(run, "");
        /* An open and its close are two events, and one that was under way may be among them. */
        expect_that(run, most_opens_during_a_walk(events, inner, names[i / 2]) > 4, "opens during a walk");
    }
}

Test(big_moves, take_along_nothing_that_arrives_meanwhile)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_CLOSE int events = inotify_init1(IN_CLOEXEC);
    char event[sizeof(struct inotify_event) + NAME_MAX + 1];

    run_setup(world, FILL_BIG);
    cr_assert_geq(inotify_add_watch(events, world_path(world, "big/in"), IN_OPEN), 0);
    struct run *run = START(world, .shell = "mv big .vscode & read -r _; echo planted >big/tasks.json; wait");

    /* The walk has read the top of big by now, though it may read on there. */
    cr_assert_gt(read(events, event, sizeof(event)), 0);
    run_send(run, "go\n");
    run_wait(run);
    /* Whichever came first, the other found nothing or was refused. */
    expect_that(run, world_exists(world, ".vscode/in/1") != world_exists(world, "big/tasks.json"), "one to be done");
    expect_file(run, ".vscode/tasks.json", NULL);
}
