/* Ordinary programs whose habits cross the shim's or the broker's. */
#include <fcntl.h>

#include "common/kernel.h"
#include "tests/support/canaries.h"

#define GUEST "@fixtures@/guest"
#define GUEST_STATIC "@fixtures@/guest-static"

enum {
    SECONDS = 600,
};

static const char program[] = "#include <dirent.h>\n"
                              "#include <stdio.h>\n"
                              "#include <stdlib.h>\n"
                              "void *volatile lost;\n"
                              "int main(int argc, char **argv) {\n"
                              "    char text[16] = \"\";\n"
                              "    FILE *file = fopen(\"README.md\", \"r\");\n"
                              "    DIR *folder = opendir(\"docs\");\n"
                              "    int names = 0;\n"
                              "    while (readdir(folder)) names++;\n"
                              "    printf(\"%s %d %d\\n\", fgets(text, 16, file), names, !fopen(\".env\", \"r\"));\n"
                              "    for (int i = 0; i < 100 * (argc - 1); i++) lost = malloc(77);\n"
                              "    return fclose(file) || closedir(folder);\n"
                              "}\n";

static struct world *world_with_program(const char *compile)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    world_write(world, "main.c", program);
    run_setup(world, TEXT("%s main.c -o main", compile));
    return world;
}

Test(guests, address_sanitizer_runs_and_finds_leaks_at_exit)
{
    struct world *world = world_with_program("gcc -fsanitize=address");
    struct run *run = RUN(world, .argv = ARGS("./main"));

    expect_out(run, "readme 4 1\n");
    expect_status(run, 0);
    expect_out(RUN(world, .shell = "./main leak 2>&1 | grep -c '^Direct leak'"), "1\n");
}

Test(guests, musl_programs_run)
{
    expect_out(RUN(world_with_program("musl-gcc"), .argv = ARGS("./main")), "readme 4 1\n");
    expect_out(RUN(world_with_program("musl-gcc -static"), .argv = ARGS("./main")), "readme 4 1\n");
}

Test(guests, jemalloc_starts_before_or_after_the_shim)
{
    struct world *world = world_with_program("gcc");

    for (int first = 0; first < 2; first++) {
        struct run *run = RUN(world, .shell = first ? "LD_PRELOAD=libjemalloc.so.2:$LD_PRELOAD ./main"
                                                    : "LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 ./main");

        expect_out(run, "readme 4 1\n");
        expect_err_lacks(run, "LD_PRELOAD");
    }
}

Test(guests, strace_and_gdb_follow_a_child)
{
    struct world *world = world_with_program("gcc -g");
    struct run *run = RUN(world, .argv = ARGS("strace", "-f", "-e", "trace=write", "./main"));

    expect_out(run, "readme 4 1\n");
    expect_err_has(run, "write(1, \"readme");
    run = RUN(world, .seconds = SECONDS,
              .argv = ARGS("gdb", "-batch", "-ex", "break main", "-ex", "run", "-ex", "print argc", "-ex", "continue",
                           "./main"));
    expect_out_has(run, "$1 = 1\nreadme 4 1\n");
}

static void expect_habit(const char *habit)
{
    FOR_EACH_WORLD(world) {
        canaries_plant(world);
        expect_out(RUN(world, .argv = ARGS(GUEST, habit)), "ok\n");
        expect_out(RUN(world, .argv = ARGS(GUEST_STATIC, habit)), "ok\n");
    }
}

Test(guests, a_program_may_have_a_filter_of_its_own)
{
    expect_habit("own-filter");
}

Test(guests, a_program_keeps_its_working_folder_while_that_is_renamed)
{
    expect_out(RUN(world_new(VARIANT_PLAIN), .argv = ARGS(GUEST, "moving-folder")), "ok\n");
}

Test(guests, a_program_may_open_a_new_pty)
{
    expect_habit("new-pty");
}

Test(guests, a_program_may_list_by_the_old_call)
{
    expect_habit("old-listing");
}

Test(guests, a_process_may_outlive_its_first_thread)
{
    AUTO_CLOSE int thread = (int)syscall(SYS_pidfd_open, gettid(), KERNEL_PIDFD_THREAD);

    if (thread < 0)
        cr_skip_test("before Linux 6.9 only the first thread's descriptors can be copied");
    expect_habit("first-thread-ends");
}

Test(guests, a_thread_may_have_descriptors_of_its_own)
{
    expect_habit("own-descriptors");
}

Test(guests, a_thread_that_names_no_descriptor_is_told_so)
{
    expect_habit("no-descriptor");
}

Test(guests, a_program_is_written_and_run_five_thousand_times)
{
    const char *const guests[] = { GUEST, GUEST_STATIC };

    for (size_t i = 0; i < ARRAY_LEN(guests); i++)
        expect_clean(RUN(world_new(VARIANT_PLAIN), .seconds = SECONDS,
                         .argv = ARGS(guests[i], "write-and-run", TEXT("%d", test_size(500, 5000)))),
                     "ok\n");
}

Test(guests, a_grandchild_is_itself_in_proc_and_reads_a_substitution)
{
    FOR_EACH_WORLD(world)
        expect_clean(
            RUN(world, .argv = ARGS("bash", "-c",
                                    "(sh -c 'read pid rest </proc/self/stat; test $pid = $$' && cat <(echo x))")),
            "x\n");
}
