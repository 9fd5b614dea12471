/* A program that gets files ahead of time reads what it would have read without. */
#include "common/hash.h"
#include "tests/e2e/containment/attempts.h"

#define HEADER TOOLCHAIN "/a.h"

/* The shim goes by a program's name. */
static struct world *world_with(const char *fixture, const char *name)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    world_copy(world, TEXT("@fixtures@/%s", fixture), name);
    world_write(world, HEADER, "header");
    return world;
}

Test(read_ahead, compilers_make_the_objects_that_they_make_natively)
{
    static const char build[] =
        "for i in 1 2; do gcc -O2 -c $i.c && clang -c $i.c -o $i.clang.o && g++ -xc++ -c $i.c -o $i.cxx.o || exit; "
        "gcc -E $i.c | cksum; done; cksum *.o && rm *.o";
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "1.c",
                "#include <stdio.h>\n#include <stdlib.h>\n#include <signal.h>\n#include <assert.h>\n"
                "#include <pthread.h>\nint one(void) { assert(stdin); return EOF + SIGINT + sizeof(pthread_t); }\n");
    world_write(world, "2.c",
                "#include <assert.h>\n#include <signal.h>\n#define NDEBUG\n#include <assert.h>\n#include <math.h>\n"
                "#include <stdio.h>\ndouble two(void) { assert(0); return M_PI * BUFSIZ * SIGTERM; }\n");
    const char *native = run_setup(world, build);

    expect_clean(RUN(world, .shell = build), native);
}

Test(read_ahead, each_open_of_a_header_has_a_position_of_its_own)
{
    struct world *world = world_with("reader", "cc1");

    expect_clean(RUN(world, .argv = ARGS("./cc1", "reopens", HEADER)), "header\nheader\nheader\nheader\n");
    expect_clean(RUN(world, .argv = ARGS("./cc1", "forks", HEADER)), "header\nheader\nheader\n");
    expect_clean(RUN(world, .argv = ARGS("./cc1", "closes-all", HEADER)), "header\nheader\nheader\nheader\n");
}

Test(read_ahead, a_compiler_keeps_only_system_files_with_one_name)
{
    struct world *world = world_with("probe", "cc1");

    world_write(world, TOOLCHAIN "/linked.h", "linked");
    run_setup(world, "ln " TOOLCHAIN "/linked.h linked.secret");
    struct run *probe = START(world, .argv = ARGS("./cc1"));

    cr_expect_str_eq(attempt_steps(probe, "read /usr/..@ws@/notes.txt; read " TOOLCHAIN "/linked.h; descriptors"),
                     "ok 0 1 2");
    run_setup(world, "echo notes.txt >>.peggignore");
    cr_expect_str_eq(run_ask(probe, "read @ws@/notes.txt"), "EACCES");
    cr_expect_str_eq(run_ask(probe, "read @ws@/linked.secret"), "EACCES");
    cr_expect_str_eq(attempt_steps(probe, "read " HEADER "; descriptors"), "ok 0 1 2 4");
    run_wait(probe);
}

Test(read_ahead, a_search_may_change_its_folder)
{
    struct world *world = world_with("reader", "rg");

    run_setup(world, "mkdir -p one/src two/src; for f in one/src/a one/src/b two/src/b; do printf $f >$f; done");
    expect_clean(RUN(world, .argv = ARGS("./rg", "changes-folder")), "one/src/a\ntwo/src/b\n");
}

Test(read_ahead, a_folder_cannot_be_named_so_that_it_stands_in_for_another)
{
    static const char real[] = "aaaaaaaabbbbbbbb", twin[] = "aaaaaaa\341bbbbfbb\342";
    struct world *world = world_with("reader", "rg");

    cr_assert_eq(hash_bytes(real, strlen(real)), hash_bytes(twin, strlen(twin)));
    world_write(world, TEXT("%s/a", real), "real");
    world_write(world, TEXT("%s/b", real), "real");
    world_write(world, TEXT("%s/b", twin), "twin");
    expect_clean(RUN(world, .argv = ARGS("./rg", "lists-two", twin)), "real\nreal\ntwin\n");
}

Test(read_ahead, a_search_may_list_more_than_the_shim_remembers_during_an_open)
{
    struct world *world = world_with("reader", "rg");

    run_setup(world, "mkdir single many; touch single/a; for i in $(seq 100 163); do printf many/$i >many/$i; done");
    struct run *run = RUN(world, .argv = ARGS("./rg", "is-overtaken"));

    expect_clean(run, TEXT("%.9s%.9s", run->out, run->out));
}
