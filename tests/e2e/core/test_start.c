/* Before the command runs: options, the workspace and the kernel. */
#include <sys/inotify.h>
#include <sys/syscall.h>

#include "tests/support/outer.h"
#include "tests/support/run.h"

static void expect_refusal(const struct run *run, const char *cause)
{
    expect_status(run, 125);
    expect_err_has(run, cause);
    expect_out(run, "");
}

Test(start, a_bad_option_is_named_and_nothing_runs)
{
    static const struct {
        const char *options[3];
        const char *cause;
    } rows[] = {
        { { "--frobnicate" }, "--frobnicate" },
        { { "--agent", "wizard" }, "wizard" },
        { { "--policy-mode", "lenient" }, "lenient" },
        { { "--timeout", "soon" }, "soon" },
        { { "--timeout", "-1" }, "--timeout" },
        { { "--allow-read", "" }, "--allow-read" },
        { { "--workspace", "@out@/missing" }, "@out@/missing" },
        { { "--workspace", "@out@/file" }, "@out@/file" },
        { { "--config", "missing.json" }, "missing.json" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_refusal(RUN(world, .options = rows[i].options, .argv = ARGS("echo", "ran")), rows[i].cause);
    expect_refusal(RUN(world, .options = ARGS("--timeout")), "--timeout");
    expect_refusal(RUN(world, .options = ARGS("--quiet")), "command");
}

Test(start, help_and_version_go_to_stdout)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("--help"));

    expect_status(run, 0);
    expect_out_has(run, "--allow-read");
    expect_refusal(RUN(world, .native = true, .shell = "@pegg-run@ --help >/dev/full"), "cannot write to stdout");
    expect_clean(RUN(world, .options = ARGS("--version")), "pegg-run " PEGG_VERSION "\n");
}

Test(start, the_workspace_is_the_nearest_marked_folder)
{
    static const char *const markers[] = { ".git", ".pegg" };

    for (size_t i = 0; i < ARRAY_LEN(markers); i++) {
        struct world *world = world_new(VARIANT_PLAIN);
        const struct command read_top = { .argv = ARGS("cat", "../../top"), .folder = "a/b" };

        world_write(world, "top", "top");
        world_folder(world, "a/b");
        expect_denial(run_wait(run_start(world, &read_top)), "out of bounds");
        world_folder(world, markers[i]);
        expect_clean(run_wait(run_start(world, &read_top)), "top");
        world_folder(world, "a/.pegg");
        expect_denial(run_wait(run_start(world, &read_top)), "out of bounds");
    }
}

Test(start, the_workspace_can_be_named)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *cat = ARGS("cat", "@out@/file");

    world_write(world, "@out@/file", "text");
    world_symlink(world, "@root@/link", "elsewhere");
    expect_clean(RUN(world, .options = ARGS("--workspace", "../elsewhere"), .argv = cat), "text");
    expect_clean(RUN(world, .options = ARGS("--workspace", "@root@/link"), .argv = cat), "text");
    expect_clean(RUN(world, .env = ARGS("PEGG_WORKSPACE=@out@"), .argv = cat), "text");
    expect_denial(RUN(world, .env = ARGS("PEGG_WORKSPACE=@out@"), .options = ARGS("--workspace", "."), .argv = cat),
                  "out of bounds");
}

Test(start, home_tmp_and_the_root_are_never_taken_for_the_workspace)
{
    static const char *const folders[] = { "@home@", "/tmp", "/" };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(folders); i++)
        expect_refusal(RUN(world, .folder = folders[i], .argv = ARGS("echo", "ran")), "--workspace");
    world_folder(world, "@home@/.git");
    world_folder(world, "@home@/work");
    world_write(world, "@home@/diary", "diary");
    expect_denial(RUN(world, .folder = "@home@/work", .argv = ARGS("cat", "../diary")), "out of bounds");
}

Test(start, an_enclosing_repositorys_ignore_files_apply)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "git init -q; echo private >.gitignore; mkdir part; echo a >part/private; echo b >part/public");

    struct run *run = RUN(world, .folder = "part", .options = ARGS("--workspace", "."), .shell = "cat public private");
    expect_out(run, "b\n");
    expect_denial(run, "ignored by");
}

Test(start, no_writable_home_is_needed)
{
    struct world *world = world_new(VARIANT_USER);
    const char *line = "echo a >file; cat file; rm file";

    expect_clean(RUN(world, .env = ARGS("HOME=@root@/missing/home"), .shell = line), "a\n");
    run_setup(world, "chmod 500 ~");
    expect_clean(RUN(world, .shell = line), "a\n");
}

Test(start, the_workspace_is_neither_scanned_nor_written)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_CLOSE int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char events[4096];

    run_setup(world, "git init -q; mkdir -p a/b; echo c >a/.gitignore; touch a/b/c");

    const char *before = world_tree(world, ".", TREE_EXACT);
    cr_assert_geq(inotify_add_watch(watcher, world_path(world, "a"), IN_OPEN | IN_ACCESS), 0);
    expect_clean(RUN(world, .argv = ARGS("true")), "");
    cr_expect_lt(read(watcher, events, sizeof(events)), 0, "something below the workspace's top was opened");
    expect_clean(RUN(world, .argv = ARGS("ls", "a")), "b\n");
    cr_expect_gt(read(watcher, events, sizeof(events)), 0, "the watch sees nothing");
    expect_tree(world, ".", TREE_EXACT, before);
}

struct lack {
    long call;
    int error;
    const char *cause;
};

static void take_away(void *context)
{
    const struct lack *lack = context;

    if (outer_refuse(lack->call, lack->error) < 0)
        abort();
}

Test(start, a_missing_kernel_feature_stops_the_run_and_doctor_names_it)
{
    static struct lack rows[] = {
        { SYS_landlock_create_ruleset, ENOSYS, "Landlock" },
        { SYS_landlock_create_ruleset, EOPNOTSUPP, "Landlock" },
        { SYS_seccomp, ENOSYS, "seccomp" },
        { SYS_seccomp, EINVAL, "seccomp" },
    };

    FOR_EACH_WORLD(world) {
        for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
            struct run *doctor = RUN(world, .options = ARGS("doctor"), .prepare = take_away, .context = &rows[i]);

            expect_refusal(RUN(world, .argv = ARGS("echo", "ran"), .prepare = take_away, .context = &rows[i]),
                           rows[i].cause);
            expect_that(doctor, doctor->status > 0, "doctor to fail without system call %ld", rows[i].call);
            expect_out_has(doctor, rows[i].cause);
        }
    }
}

Test(start, a_domain_that_cannot_be_entered_stops_the_run)
{
    static struct lack lack = { SYS_landlock_restrict_self, E2BIG, "Landlock" };

    FOR_EACH_WORLD(world)
        expect_refusal(RUN(world, .argv = ARGS("echo", "ran"), .prepare = take_away, .context = &lack), lack.cause);
}

Test(start, doctor_passes_this_kernel)
{
    FOR_EACH_WORLD(world) {
        struct run *run = RUN(world, .options = ARGS("doctor"));

        expect_status(run, 0);
        expect_out_has(run, "Landlock");
        expect_out_has(run, "seccomp");
    }
}
