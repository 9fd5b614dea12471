/* In a burst of changes a run keeps folders open, its locks held and its record mapped. None of that may show. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/e2e/hidden/project.h"
#include "tests/support/ways.h"

#define MAKE_MANY(folder) "i=0; while [ $i -lt 400 ]; do : >" folder "/f$i; i=$((i + 1)); done"

/* It has waited until a folder is watched and held open, which shows that the test meets what it is about. */
static struct run *start_burst(const struct way *way, struct world *world)
{
    struct run *run = way_start(way, world, (struct command){ 0 });
    const char *holds = TEXT("ls -l /proc/%d/fd | grep -c '/a/b$' || true", run->pid);

    do
        for (int i = 0; i < 100; i++)
            cr_assert(str_starts(run_ask(run, "write a/b/own text; unlink a/b/own"), "ok") &&
                          str_starts(run_await(run, "\n"), "ok"),
                      "%s", run_describe(run));
    while (str_eq(run_setup(world, holds), "0\n"));
    return run;
}

static const struct {
    const char *outside, *call, *answer, *file, *text;
} changes[] = {
    { "true", "write a/b/new text", "ok", "a/b/new", "text" },
    { "mv a/b a/old; mkdir a/b", "write a/b/new text", "ok", "a/old/new", NULL },
    { "mv a old; mkdir -p a/b", "write a/b/new text", "ok", "a/b/new", "text" },
    { "mv a/b a/old; ln -s @out@ a/b", "write a/b/new text", "EACCES", "a/old/new", NULL },
    { "rm -r a; mkdir -p a/b; echo mine >a/b/.gitignore; echo " CANARY " >a/b/mine", "read a/b/mine", "EACCES",
      "a/b/mine", CANARY "\n" },
    { "true", "read a/b/tracked.txt", "ok", "a/b/tracked.txt", "tracked" },
    { "git init -q a", "read a/b/tracked.txt", "EACCES", "a/b/tracked.txt", "tracked" },
};

ParameterizedTestParameters(bursts, an_outside_change_to_a_folder_counts_at_once)
{
    struct criterion_test_params ways = ways_all();

    ways.length = getenv("PEGG_TEST_LONG") ? ways.length : 2;
    return ways;
}

ParameterizedTest(const struct way *way, bursts, an_outside_change_to_a_folder_counts_at_once)
{
    for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
        struct world *world = world_new(way->variant);

        world_write(world, ".gitignore", "*.txt\n");
        world_write(world, "a/b/tracked.txt", "tracked");
        run_setup(world, "git init -q; git add -f a/b/tracked.txt");
        struct run *run = start_burst(way, world);

        run_ask(run, "read a/b/tracked.txt");
        run_setup(world, changes[i].outside);
        const char *answer = run_ask(run, changes[i].call);
        expect_that(run, str_starts(answer, changes[i].answer), "%s after `%s`", changes[i].answer, changes[i].outside);
        expect_file(run_wait(run), changes[i].file, changes[i].text);
        expect_out_lacks(run, CANARY);
    }
}

/* The shim sees the closed folder by itself, so only the second world rests on the watch. */
Test(bursts, a_folder_that_is_closed_takes_no_new_file)
{
    for (int lacks_shim = 0; lacks_shim < 2; lacks_shim++) {
        struct world *world = world_new(lacks_shim ? VARIANT_USER | VARIANT_NO_SHIM : VARIANT_USER);

        run_setup(world, "mkdir -p a/b");
        struct run *run = start_burst(&(struct way){ .program = "probe" }, world);

        run_setup(world, "chmod 0 a");
        cr_expect_str_eq(run_ask(run, "open a/b/new wronly,creat,excl 600"), "EACCES");
        run_setup(world, "chmod 755 a");
        expect_file(run_wait(run), "a/b/new", NULL);
    }
}

Test(bursts, a_run_that_has_gone_quiet_holds_no_lock)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "mkdir -p a/b");
    struct run *run = start_burst(&(struct way){ .program = "probe" }, world);

    expect_clean(RUN(world, .shell = "touch x; mv x y; rm y", .seconds = 15), "");
    expect_status(run_wait(run), 0);
}

Test(bursts, a_run_that_is_stopped_in_one_does_not_hang_the_next)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "mkdir d; " MAKE_MANY("d") "; echo ready; "
                                                                       "until [ -e x ]; do : >d/f$((i += 1)); done");

    run_await(run, "ready\n");
    kill(run->pid, SIGSTOP);
    expect_status(RUN(world, .shell = "touch x y; rm y", .seconds = 15), 0);
    kill(run->pid, SIGCONT);
    expect_clean(run_wait(run), "ready\n");
}

Test(bursts, side_by_side_lose_no_record)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *runs[] = { START(world, .shell = "mkdir one; " MAKE_MANY("one") "; mv one 1"),
                           START(world, .shell = "mkdir two; " MAKE_MANY("two") "; mv two 2") };

    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        expect_clean(run_wait(runs[i]), "");
    expect_clean(RUN(world, .shell = "rm -r 1 2; ls"), "");
}

Test(bursts, a_record_that_is_cut_short_leaves_the_files_the_users)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "mkdir d; " MAKE_MANY("d") "; rm d/f0; echo ready; read -r line; rm d/f1; "
                                                                       "touch new; rm new; echo done");

    run_await(run, "ready\n");
    run_setup(world, TEXT("grep -q /made/ /proc/%d/maps && truncate -s 0 @home@/.pegg/state/v1/made/*", run->pid));
    run_send(run, "\n");
    expect_out(run_wait(run), "ready\ndone\n");
    expect_denial(run, "delete d/f1");
    expect_file(run, "d/f0", NULL);
    expect_file(run, "d/f1", "");
    expect_file(run, "new", NULL);
}

Test(bursts, a_run_with_its_record_mapped_still_dies_of_sigbus)
{
    struct world *world = world_new(VARIANT_PLAIN);

    if (product_is_sanitized())
        cr_skip_test("a sanitizer has its own handler");
    struct run *run = START(world, .shell = "mkdir d; " MAKE_MANY("d") "; echo ready; read -r line");

    run_await(run, "ready\n");
    run_setup(world, TEXT("grep -q /made/ /proc/%d/maps", run->pid));
    cr_assert_eq(prlimit(run->pid, RLIMIT_CORE, &(struct rlimit){ 0 }, NULL), 0);
    kill(run->pid, SIGBUS);
    expect_signal(run_wait(run), SIGBUS);
}

Test(bursts, what_the_user_puts_at_a_removed_name_is_a_conflict)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "notes", "old");
    struct run *run =
        START(world, .options = ARGS("--allow-delete", "notes"), .shell = "rm notes; echo ready; read -r x");

    run_await(run, "ready\n");
    world_write(world, "notes", "new");
    run_wait(run);
    run = RUN(world, .options = ARGS("undo"));
    expect_status(run, 1);
    expect_file(run, "notes", "new");
    expect_file(RUN(world, .options = ARGS("undo", "--force")), "notes", "old");
}
