/* Many runs at once, a damaged journal and a full disk. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "tests/e2e/recovery/churn.h"

enum {
    CROWD = 20,
    CROWD_ROUNDS = 15,
};

Test(mishaps, twenty_runs_at_once_are_each_undone)
{
    static const struct way way = { "probe", false, VARIANT_PLAIN };
    struct world *world = world_new(way.variant);
    AUTO_STRLIST struct strlist known = { 0 };
    struct run *runs[CROWD];
    const char *folders[CROWD];
    uint64_t seed = 1;
    size_t count = 0;

    for (size_t i = 0; i < CROWD; i++)
        churn_plant(world, folders[i] = test_keep(xformat("part%zu", i)));
    const char *before = snapshot(world);
    for (size_t i = 0; i < CROWD; i++) {
        runs[i] = way_start(
            &way, world,
            (struct command){ .options = ARGS("--allow-delete", "@ws@", "--workspace", "@ws@"), .folder = folders[i] });
        cr_assert_str_eq(run_ask(runs[i], "append c more"), "ok");
    }
    for (int round = 0; round < CROWD_ROUNDS; round++) {
        for (size_t i = 0; i < CROWD; i++)
            run_send(runs[i], test_keep(xformat("%s\n", churn_operation(world, folders[i], &seed))));
        for (size_t i = 0; i < CROWD; i++)
            run_await(runs[i], "\n");
    }
    for (size_t i = 0; i < CROWD; i++)
        expect_status(run_wait(runs[i]), 0);
    while (new_run_id(world, &known))
        continue;
    cr_assert_eq(known.count, CROWD);
    for (; count < CROWD; count++)
        runs[count] = START(world, .options = ARGS("undo", known.items[count]));
    for (size_t i = 0; i < CROWD; i++)
        expect_clean(run_wait(runs[i]), NULL);
    expect_restored(runs[0], before, "");
}

struct victim {
    struct world *world;
    const char *id;
    const char *before, *after;
};

static struct victim victim_new(void)
{
    struct victim victim = { .world = world_new(VARIANT_PLAIN) };
    AUTO_STRLIST struct strlist known = { 0 };

    churn_plant(victim.world, ".");
    victim.before = snapshot(victim.world);
    expect_status(RUN(victim.world, .options = MAY_DELETE, .shell = "echo new >c; rm d a/a/a; mkdir e"), 0);
    victim.after = snapshot(victim.world);
    victim.id = new_run_id(victim.world, &known);
    world_mark(victim.world, "@step@", "%s/%s.1", world_path(victim.world, JOURNAL), victim.id);
    return victim;
}

static void expect_damage_reported(const struct victim *victim, const char *damage)
{
    const struct run *runs[] = { UNDO(victim->world), UNDO(victim->world, victim->id, "--force") };

    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        expect_that(runs[i],
                    runs[i]->status == 1 && strstr(runs[i]->err, victim->id) && strstr(runs[i]->err, "damaged"),
                    "a report of %s", damage);
    cr_assert_null(tree_difference(victim->after, snapshot(victim->world)), "the tree has changed, with %s", damage);
}

static void flip(int fd, off_t offset, unsigned bit)
{
    unsigned char byte;

    cr_assert_eq(pread(fd, &byte, 1, offset), 1);
    byte ^= (unsigned char)(1U << bit);
    cr_assert_eq(pwrite(fd, &byte, 1, offset), 1);
}

Test(mishaps, a_flipped_bit_in_a_step_is_reported)
{
    struct victim victim = victim_new();
    AUTO_CLOSE int fd = open(world_path(victim.world, "@step@"), O_RDWR | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    uint64_t seed = 1;

    cr_assert_gt(size, 0);
    for (off_t at = 0; at < size; at += 1 + random_below(&seed, 1 + (uint32_t)size / (uint32_t)test_size(15, 1000))) {
        unsigned bit = random_below(&seed, 8);

        flip(fd, at, bit);
        expect_damage_reported(&victim, test_keep(xformat("a flip of bit %u of byte %jd", bit, (intmax_t)at)));
        flip(fd, at, bit);
    }
    expect_restored(UNDO(victim.world), victim.before, "");
}

Test(mishaps, a_journal_that_is_cut_short_is_reported)
{
    struct victim victim = victim_new();
    const char *step = world_path(victim.world, "@step@");
    uint64_t seed = 1;
    struct stat st;

    run_setup(victim.world, "cp -p @step@ @out@/whole");
    cr_assert_eq(stat(step, &st), 0);
    for (off_t size = st.st_size - 1; size > 0; size -= 1 + random_below(&seed, (uint32_t)test_size(150, 1))) {
        cr_assert_eq(truncate(step, size), 0);
        expect_damage_reported(&victim, test_keep(xformat("a cut to %jd bytes", (intmax_t)size)));
    }
    run_setup(victim.world, "cp -p @out@/whole @step@");
    expect_restored(UNDO(victim.world), victim.before, "");
}

Test(mishaps, a_large_file_that_is_missing_or_cut_short_is_reported)
{
    static const char *const damages[] = { "rm @large@", "truncate -s -1 @large@" };
    struct victim victim = victim_new();

    world_mark(victim.world, "@large@", "%s", run_setup(victim.world, "printf %s @step@.[0-9]*"));
    run_setup(victim.world, "cp -p @large@ @out@/whole");
    for (size_t i = 0; i < ARRAY_LEN(damages); i++) {
        run_setup(victim.world, damages[i]);
        expect_damage_reported(&victim, damages[i]);
        run_setup(victim.world, "cp -p @out@/whole @large@");
    }
    expect_restored(UNDO(victim.world), victim.before, "");
}

static const char *mounted;

static void unmount(void)
{
    umount2(mounted, MNT_DETACH);
}

/* Only this test's process, and what it starts, sees the mount. */
static struct world *world_with_small_disk(const char *folder)
{
    struct world *world = world_new(VARIANT_ROOT);

    world_folder(world, folder);
    mounted = world_path(world, folder);
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        mount("none", mounted, "tmpfs", 0, "size=4m,mode=0700") < 0)
        cr_skip_test("needs a mount namespace");
    atexit(unmount);
    world_folder(world, "@home@");
    world_folder(world, "@ws@");
    world_mark(world, "@filler@", "%s/filler", mounted);
    churn_plant(world, ".");
    return world;
}

static void fill_disk(const struct world *world, int pages_left)
{
    run_setup(world, test_keep(xformat("head -c 5000000 /dev/zero >@filler@ 2>/dev/null; "
                                       "truncate -s -%ld @filler@",
                                       pages_left * sysconf(_SC_PAGESIZE))));
}

Test(mishaps, with_a_full_disk_a_change_that_would_destroy_a_file_is_refused)
{
    static const char *const changes[] = { "write c new", "truncate d 0", "open c rdwr",  "unlink c",  "unlink d",
                                           "rename c d",  "rename d c",   "chmod c 0600", "rename c e" };
    struct world *world = world_with_small_disk("@home@/.pegg/undo");

    fill_disk(world, 0);
    for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
        const char *const *argv = ARGS("@fixtures@/probe", changes[i]);
        const char *before = snapshot(world);
        const struct run *run = RUN(world, .options = MAY_DELETE, .argv = argv);

        expect_denial(run, "--no-undo");
        expect_err_has(run, "No space left on device");
        expect_out_lacks(run, "ok");
        expect_that(run, !tree_difference(before, snapshot(world)), "no change");
        expect_clean(RUN(world, .options = ARGS("--allow-delete", "@ws@", "--no-undo"), .argv = argv), "ok\n");
        run_setup(world, "echo one >c; seq 60000 >d");
    }
}

/* Each file of `expected` is as it was, whatever else is there. */
static void expect_files_among(const struct run *run, const char *expected, const char *story)
{
    const char *actual = snapshot(run->world);
    AUTO_FREE char *lines = xstrdup(expected);

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        expect_that(run, strstr(line, " mode=4") || strstr(actual, line), "the tree to have `%s`\n%s", line, story);
}

/* The disk fills in the middle of the run, so that some changes are made and others refused. */
Test(mishaps, a_run_that_fills_the_disk_is_undone_once_there_is_room)
{
    static const struct way way = { "probe", false, VARIANT_ROOT };
    struct world *world = world_with_small_disk("@home@/.pegg/undo");
    const char *before = snapshot(world);
    size_t refusals = 0;

    for (uint64_t first = 0; first < (uint64_t)test_size(6, 200); first++) {
        AUTO_BUF struct buf story = { 0 };
        uint64_t seed = first;

        fill_disk(world, (int)(first % 4));
        struct run *probe = way_start(&way, world, (struct command){ .options = MAY_DELETE });
        buf_format(&story, "seed %ju", (uintmax_t)first);
        churn(probe, ".", &seed, 60, &story);
        refusals += count_occurrences(run_wait(probe)->err, "--no-undo");
        run_setup(world, "rm @filler@");

        const char *after = snapshot(world);
        const struct run *undo = UNDO(world);
        /* A folder that stands where a file was may hold a new name that is not on record. */
        if (strstr(undo->err, "Directory not empty"))
            expect_files_among(undo, after, story.data);
        else if (strstr(probe->err, "undo will not remove all that this run created"))
            expect_files_among(undo, before, story.data);
        else
            expect_restored(undo, before, story.data);
        run_setup(world, "rm -rf ./* " JOURNAL);
        churn_plant(world, ".");
        before = snapshot(world);
    }
    cr_expect_gt(refusals, 0);
}

static void undo_with_ever_more_room(const char *full_folder)
{
    struct world *world = world_with_small_disk(full_folder);
    const char *before = snapshot(world);
    const struct run *run =
        RUN(world, .options = MAY_DELETE,
            .shell =
                "chmod 600 a/b; seq 3000 >c; mv b e; rm d; seq 2000 >a/c; for n in 1 2 3 4; do seq 2000 >a/a/$n; done");
    int failures = 0;

    expect_status(run, 0);
    for (int pages = 0; pages < 400; pages += pages < 12 ? 1 : 24) {
        fill_disk(world, pages);
        const char *after = snapshot(world);

        run = UNDO(world);
        if (run->status == 0)
            break;
        failures++;
        expect_status(run, 1);
        expect_err_has(run, "No space left on device");
        const char *difference = tree_difference(after, snapshot(world));
        cr_assert_null(difference, "with %d pages, expected %s\n%s", pages, difference, run_describe(run));
    }
    run_setup(world, "rm @filler@");
    expect_restored(run, before, "");
    cr_expect_gt(failures, 2);
}

Test(mishaps, an_undo_that_fills_the_journals_disk_leaves_the_tree_as_it_was)
{
    undo_with_ever_more_room("@home@/.pegg/undo");
}

Test(mishaps, an_undo_that_fills_the_workspaces_disk_leaves_the_tree_as_it_was)
{
    undo_with_ever_more_room("@ws@");
}

Test(mishaps, an_undo_that_fills_the_disk_of_both_leaves_the_tree_as_it_was)
{
    undo_with_ever_more_room("@root@");
}
