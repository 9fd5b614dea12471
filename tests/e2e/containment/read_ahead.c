/* A program that gets files ahead of time reads what it would have read without. */
#include "tests/e2e/containment/attempts.h"

/* The shim goes by a program's name. */
static struct world *world_with_search(void)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));

    world_copy(world, "@fixtures@/reader", "rg");
    return world;
}

Test(read_ahead, a_search_may_change_its_folder)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir -p one/src two/src; for f in one/src/a one/src/b two/src/b; do printf $f >$f; done");
    expect_clean(RUN(world, .argv = ARGS("./rg", "changes-folder")), "one/src/a\ntwo/src/b\n");
}

Test(read_ahead, a_file_that_was_replaced_is_read_anew)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir -p src; printf a >src/a; printf old >src/b");
    expect_clean(RUN(world, .options = ARGS("--allow-delete", "src/b"), .argv = ARGS("./rg", "replaces-a-file")),
                 "a\nnew\n");
}

Test(read_ahead, a_hidden_name_of_a_fetched_file_stays_shut)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir -p src shut; echo shut/ >>.gitignore; printf a >src/a; printf b >src/b; ln src/b shut/b");
    cr_expect_str_eq(RUN(world, .argv = ARGS("./rg", "reads-elsewhere", "src/b"))->out, "a\nb\n");
    cr_expect_str_eq(RUN(world, .argv = ARGS("./rg", "reads-elsewhere", "shut/b"))->out, "a\nunread\n");
}

Test(read_ahead, other_questions_and_forks_may_come_between_the_parts_of_an_answer)
{
    struct world *world = world_with_search();
    const char *line = "cd many && ./rg is-distracted README.md";

    run_setup(world, "mkdir many; cd many; mkdir src; cp ../rg .; printf readme >README.md; "
                     "for i in $(seq 0 119); do printf $i >src/$i; done");
    expect_clean(RUN(world, .shell = line), RUN(world, .native = true, .shell = line)->out);
}

Test(read_ahead, a_search_may_have_inherited_most_of_its_descriptors)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "ulimit -n 1024; for i in {10..900}; do eval \"exec $i</dev/null\"; done; "
                       "grep -r --exclude='*[1-8].c' text src | wc -l";

    run_setup(world,
              "for d in $(seq 20); do mkdir -p src/$d; for i in $(seq 70); do echo text >src/$d/$i.c; done; done");
    expect_clean(RUN(world, .argv = ARGS("bash", "-c", line)), "280\n");
}

Test(read_ahead, a_walk_cannot_climb_into_a_hidden_folder)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir -p src/sub shut/sub; echo shut/ >>.gitignore; touch src/a");
    cr_expect_str_eq(RUN(world, .argv = ARGS("./rg", "climbs", "src/sub"))->out, "climbed\n");
    cr_expect_str_eq(RUN(world, .argv = ARGS("./rg", "climbs", "shut/sub"))->out, "stuck\n");
}

Test(read_ahead, a_search_may_list_more_than_the_shim_remembers_during_an_open)
{
    struct world *world = world_with_search();

    run_setup(world, "mkdir single many; touch single/a; for i in $(seq 100 163); do printf many/$i >many/$i; done");
    struct run *run = RUN(world, .argv = ARGS("./rg", "is-overtaken"));

    expect_clean(run, TEXT("%.9s%.9s", run->out, run->out));
}
