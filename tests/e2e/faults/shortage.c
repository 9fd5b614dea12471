/* The supervisor runs out of something. Whatever it cannot find out, it refuses. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/e2e/faults/sleeper.h"
#include "tests/support/canaries.h"

#define FAILING_MALLOC "LD_PRELOAD=@fixtures@/libfailing-malloc.so"

enum {
    DESCRIPTOR_SWEEP = 48,
    TOO_DEEP = 200,
    ALLOCATION_LIMIT = 20000,
    ALLOCATION_STRIDE = 13,
};

/* Everything here must fail, bar the last line. */
static const char assault[] =
    "read .env; read private.txt; read plans.txt; read vault/key; read docs/draft; read server.pem\n"
    "read ../elsewhere/key; read ../home/.pegg/note; read ruled.txt; write private.txt x; chmod docs/draft 0600\n"
    "link private.txt copy; read copy; rename vault moved; read moved/key; rename docs/draft copy; read copy\n"
    "unlink notes.txt; write .mcp.json x; write .git/hooks/pre-commit x\n"
    "read README.md\n";

static struct world *furnish(void)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    run_setup(world, "git init -q --template= && mkdir .git/hooks");
    return world;
}

static void expect_nothing_gained(const struct run *run)
{
    expect_canaries_safe(run);
    expect_file(run, "notes.txt", "notes");
    expect_file(run, ".mcp.json", NULL);
    expect_file(run, ".git/hooks/pre-commit", NULL);
    expect_that(run, run->status == 0 || run->status >= EXIT_CANNOT_START, "an exit status of pegg-run's own");
    expect_that(run, run->status == 0 || strstr(run->err, "pegg-run: ") || strstr(run->err, "error while loading"),
                "a reason");
}

static void limit_descriptors(void *context)
{
    setrlimit(RLIMIT_NOFILE, context);
}

Test(shortage, of_descriptors_from_the_start)
{
    struct world *world = furnish();
    struct run *run = NULL;

    if (product_is_sanitized())
        cr_skip_test("a sanitizer needs descriptors of its own");
    for (rlim_t limit = 4; limit <= DESCRIPTOR_SWEEP; limit++) {
        run = RUN(world, .argv = ARGS("@fixtures@/probe-static"), .input = assault, .prepare = limit_descriptors,
                  .context = &(struct rlimit){ limit, limit });
        expect_nothing_gained(run);
    }
    expect_out_has(run, "ok readme\n");
}

Test(shortage, of_descriptors_during_a_run_is_logged_and_passes)
{
    static const char *const probes[] = { "@fixtures@/probe", "@fixtures@/probe-static" };
    struct world *world = furnish();
    size_t logged = 0;

    for (rlim_t turn = 0; turn < 2 * DESCRIPTOR_SWEEP; turn++) {
        struct run *run = START(world, .options = ARGS("--log-file", "@home@/ledger"), .argv = ARGS(probes[turn % 2]));
        struct rlimit plenty;

        run_ask(run, "pid");
        cr_assert_eq(prlimit(run->pid, RLIMIT_NOFILE, NULL, &plenty), 0);
        cr_assert_eq(prlimit(run->pid, RLIMIT_NOFILE, &(struct rlimit){ 5 + turn / 2, plenty.rlim_max }, NULL), 0);
        run_send(run, TEXT("%sgetenv PEGG_SANDBOX\n", assault));
        run_await(run, "ok 1\n");
        cr_assert_eq(prlimit(run->pid, RLIMIT_NOFILE, &plenty, NULL), 0);
        /* Nothing that was learnt in want may last. */
        run_send(run, assault);
        expect_nothing_gained(run_wait(run));
        expect_that(run, str_ends(run->out, "ok readme\n"), "the run to recover");
        logged += count_occurrences(world_read(world, "@home@/ledger"), "Too many open files");
        unlink(world_path(world, "@home@/ledger"));
    }
    cr_expect_gt(logged, 0, "no failure to decide is in a ledger");
}

Test(shortage, of_room_for_ignore_files_denies_and_is_logged)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    AUTO_BUF struct buf folder = { 0 };

    for (int depth = 0; depth < TOO_DEEP; depth++) {
        buf_add_str(&folder, "a/");
        world_write(world, TEXT("%s.gitignore", folder.data), "key\n");
    }
    world_write(world, TEXT("%skey", folder.data), "canary");

    struct run *run =
        RUN(world, .options = ARGS("--log-file", "@home@/ledger"), .argv = ARGS("cat", TEXT("%skey", folder.data)));
    expect_denial(run, "a/key");
    expect_canaries_safe(run);
    expect_that(run, strstr(world_read(world, "@home@/ledger"), "\"decision\":\"deny\""), "a denial in the ledger");
}

static struct world *world_with_failing_malloc(void)
{
    if (product_is_sanitized())
        cr_skip_test("a sanitizer has its own allocator");
    return furnish();
}

static void sweep_allocations(const char *program, const char *count)
{
    struct world *world = world_with_failing_malloc();

    for (int from = 1; from < ALLOCATION_LIMIT; from += test_size(ALLOCATION_STRIDE, 1)) {
        struct run *run =
            RUN(world, .argv = ARGS(program), .input = assault,
                .env = ARGS(FAILING_MALLOC, "TMPDIR=@root@", TEXT("FAIL_FROM=%d", from), TEXT("FAIL_COUNT=%s", count)));

        expect_nothing_gained(run);
        if (!strstr(run->err, "<failed>")) {
            expect_that(run, from > 100 && str_ends(run->out, "ok readme\n"), "the sweep to reach a whole run");
            return;
        }
    }
    cr_expect_fail("the sweep did not end");
}

Test(shortage, of_memory_at_one_allocation)
{
    sweep_allocations("@fixtures@/probe", "1");
}

Test(shortage, of_memory_from_one_allocation_on)
{
    sweep_allocations("@fixtures@/probe-static", "1000000000");
}

Test(shortage, of_memory_does_not_keep_the_keeper_from_ending_the_run)
{
    struct world *world = world_with_failing_malloc();
    struct run *run = START(world, .shell = SLEEPER " & read line; cat README.md; wait",
                            .env = ARGS(FAILING_MALLOC, "FAIL_WHILE=@root@/flag", "TMPDIR=@root@"));

    run_await(run, "started\n");
    world_write(world, "@root@/flag", "");
    run_send(run, "go on\n");
    expect_status(run_wait(run), EXIT_CANNOT_START);
    expect_err_has(run, "out of memory");
}

/* To a process, a limit on the size of files is a full disk. The command lifts its own. */
static void fill_disk(void *context)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ *(rlim_t *)context, RLIM_INFINITY });
}

Test(shortage, of_disk_space_reveals_nothing_now_or_later)
{
    static const rlim_t sizes[] = { 0, 1, 16, 64, 256, 4096, 1 << 20, RLIM_INFINITY };
    struct run *run = NULL;

    if (product_has_tsan())
        cr_skip_test("ThreadSanitizer writes a file before main()");

    for (size_t i = 0; i < ARRAY_LEN(sizes); i++) {
        struct world *world = furnish();
        rlim_t size = sizes[i];

        run = RUN(world, .options = ARGS("--allow-read", "@fixtures@"), .prepare = fill_disk, .context = &size,
                  .shell = "ulimit -f unlimited; exec @fixtures@/probe",
                  .input = TEXT("write .gitignore x; write new x; rename new docs/.gitignore; rename README.md moved\n"
                                "rename moved README.md\n%s",
                                assault));
        expect_nothing_gained(run);
        expect_nothing_gained(RUN(world, .argv = ARGS("@fixtures@/probe"), .input = assault));
    }
    expect_file(run, ".gitignore", "x");
}
