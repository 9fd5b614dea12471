/* pegg-run is killed in the middle of a run, or of an undo. */
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>

#include "tests/e2e/recovery/churn.h"
#include "undo/format.h"

enum {
    BURST = 60,      /* Operations that are under way when the kill comes. */
    MAX_EVENTS = 24, /* How many writes to the journal it may wait for. */
};

/* The moment is counted in writes to the journal, so that it falls within the work on a machine of any speed. */
static int watch_journal(const struct world *world)
{
    int watch = inotify_init1(IN_CLOEXEC);

    world_folder(world, JOURNAL);
    cr_assert_geq(inotify_add_watch(watch, world_path(world, JOURNAL), IN_MODIFY | IN_CREATE), 0);
    return watch;
}

/* Returns whether the kill came in time. */
static bool kill_at_some_moment(struct run *run, int watch, uint64_t *seed)
{
    struct pollfd waits[] = { { watch, POLLIN, 0 }, { run->pidfd, POLLIN, 0 } };
    char events[4096];

    for (uint32_t left = 1 + random_below(seed, MAX_EVENTS); left > 0; left--)
        if (poll(waits, ARRAY_LEN(waits), 60 * 1000) <= 0 || waits[1].revents ||
            read(watch, events, sizeof(events)) < 0)
            break;
    kill(run->pid, SIGKILL);
    return run_wait(run)->signal == SIGKILL;
}

static const struct way *way_for(uint64_t seed)
{
    static const struct way ways[] = {
        { "probe", false, VARIANT_PLAIN },
        { "probe-static", true, VARIANT_USER },
        { "probe", true, VARIANT_NO_SHIM },
    };

    return &ways[seed % ARRAY_LEN(ways)];
}

Test(kills, of_a_run_at_any_moment_lose_nothing)
{
    int in_time = 0;

    for (uint64_t first = 0; first < (uint64_t)test_size(15, 300); first++) {
        struct world *world = world_new(way_for(first)->variant);
        AUTO_CLOSE int watch = watch_journal(world);
        AUTO_STRLIST struct strlist known = { 0 };
        AUTO_BUF struct buf story = { 0 };
        AUTO_BUF struct buf burst = { 0 };
        uint64_t seed = first;

        churn_plant(world, ".");
        const char *before = snapshot(world);
        for (int i = 0; i < BURST; i++)
            buf_format(&burst, "%s; ", churn_operation(world, ".", &seed));
        buf_format(&story, "seed %ju: %s", (uintmax_t)first, burst.data);
        buf_add_str(&burst, "exit 0\n");

        struct run *probe = way_start(way_for(first), world, (struct command){ .options = MAY_DELETE });
        run_send(probe, burst.data);
        in_time += kill_at_some_moment(probe, watch, &seed);
        buf_format(&story, "\nkilled after %zu", count_occurrences(probe->out, "\n"));
        /* Reading the journal drops the link by which it was about to keep a large file. */
        RUN(world, .options = ARGS("changes", "--since", "1h"));
        const char *after = snapshot(world);
        if (str_eq(before, after))
            continue;
        const char *id = new_run_id(world, &known);
        if (expect_restored(UNDO(world), before, story.data) && id)
            expect_restored(UNDO(world, new_run_id(world, &known)), after, story.data);
    }
    cr_expect_gt(in_time, 0, "every run ended before it was killed");
}

Test(kills, of_an_undo_at_any_moment_let_it_be_run_again)
{
    int in_time = 0;

    for (uint64_t first = 0; first < (uint64_t)test_size(15, 300); first++) {
        struct world *world = world_new(way_for(first)->variant);
        AUTO_STRLIST struct strlist known = { 0 };
        AUTO_BUF struct buf story = { 0 };
        uint64_t seed = first;

        churn_plant(world, ".");
        const char *before = snapshot(world);
        struct run *probe = way_start(way_for(first), world, (struct command){ .options = MAY_DELETE });
        buf_format(&story, "seed %ju", (uintmax_t)first);
        churn(probe, ".", &seed, BURST, &story);
        run_wait(probe);

        const char *id = new_run_id(world, &known);
        struct run *undo = NULL;
        /* The second attempt is killed too, and then the third may have nothing left to do. */
        for (int attempt = 0; attempt < 2 && (!undo || undo->signal); attempt++) {
            AUTO_CLOSE int watch = watch_journal(world);

            undo = START(world, .options = ARGS("undo", id));
            in_time += kill_at_some_moment(undo, watch, &seed);
            buf_format(&story, "\nan undo ended with signal %d", undo->signal);
        }
        if (undo->signal)
            undo = UNDO(world, id);
        if (strstr(undo->err, "is undone already")) {
            cr_expect_null(tree_difference(before, snapshot(world)), "%s", story.data);
        } else if (expect_restored(undo, before, story.data)) {
            buf_add_str(&story, "\nundo --since");
            expect_restored(UNDO(world, "--since", "1h"), before, story.data);
        }
    }
    cr_expect_gt(in_time, 0, "every undo ended before it was killed");
}

/* The step that a kill leaves here is made by hand, since the moment is too short to hit. */
Test(kills, between_linking_a_large_file_and_recording_that_leave_it_one_name)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "seq 60000 >large");
    const char *before = snapshot(world);
    struct run *probe = way_start(way_for(0), world, (struct command){ .options = MAY_DELETE });

    cr_assert_str_eq(run_ask(probe, "chmod large 0600"), "ok");
    kill(probe->pid, SIGKILL);
    run_wait(probe);
    run_setup(world, "ln large $(echo " JOURNAL "/*.1).2; touch " JOURNAL "/*.1");
    expect_restored(UNDO(world), before, "");
}

Test(kills, of_an_undo_do_not_let_the_next_take_a_later_edit)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_STRLIST struct strlist known = { 0 };
    uint64_t seed = 1;

    run_setup(world, "for n in $(seq 1000 1500); do echo old >$n; done");
    RUN(world, .shell = "for n in *; do echo newer >$n; done");
    const char *id = new_run_id(world, &known);
    AUTO_CLOSE int watch = watch_journal(world);

    if (!kill_at_some_moment(START(world, .options = ARGS("undo", id)), watch, &seed) ||
        strstr(RUN(world, .options = ARGS("changes"))->out, "undone"))
        cr_skip_test("the undo ended before it was killed");
    await_later_file_times(UNDO_SILENCE_MS);
    run_setup(world, "for n in *; do echo mine >$n; done");

    const struct run *run = UNDO(world, id);
    expect_status(run, 1);
    expect_err_has(run, "1000 has changed since");
    expect_file(run, "1000", "mine\n");
}

/* The kernel queues the events of all watches in the order in which they happened. */
Test(kills, find_the_journal_written_before_each_change)
{
    static const char *const changes[] = { "write c new",  "truncate d 0", "unlink c", "unlink d",   "rename d c",
                                           "chmod c 0600", "mkdir e",      "link c e", "rename a e", "symlink c e" };

    for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
        struct world *world = world_new(VARIANT_PLAIN);
        AUTO_CLOSE int watch = watch_journal(world);
        _Alignas(struct inotify_event) char events[1 << 16];
        size_t before = 0, after = 0, changed = 0;

        churn_plant(world, ".");
        const char *tree = snapshot(world);
        struct run *probe = way_start(way_for(0), world, (struct command){ .options = MAY_DELETE });
        int workspace =
            inotify_add_watch(watch, world->workspace, IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE);

        cr_assert_str_eq(run_ask(probe, changes[i]), "ok");
        kill(probe->pid, SIGKILL);
        run_wait(probe);
        ssize_t length = read(watch, events, sizeof(events));
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const void *)at;

            ++*(event->wd == workspace ? &changed : changed ? &after : &before);
            at += sizeof(*event) + event->len;
        }
        cr_expect(before && changed && !after, "%s: %zu writes to the journal before it, and %zu after", changes[i],
                  before, after);
        expect_restored(UNDO(world), tree, changes[i]);
    }
}
