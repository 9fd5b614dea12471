/* The end-to-end harness and its probe, without pegg-run: a fault here would make other tests pass for nothing. */
#include <signal.h>
#include <sys/syscall.h>

#include "tests/support/run.h"

Test(harness, captures_output_and_how_a_command_ended)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .native = true, .shell = "cat; echo $HOME $EXTRA $LANG >&2; exit 3",
                          .env = ARGS("EXTRA=@out@", "LANG"), .input = "text");

    expect_status(run, 3);
    expect_out(run, "text");
    expect_err(run, "@home@ @out@\n");
    expect_signal(RUN(world, .native = true, .shell = "kill -TERM $$"), SIGTERM);
}

Test(harness, expectations_can_fail)
{
    struct run *run = RUN(world_new(VARIANT_PLAIN), .native = true, .shell = "echo a | tee f; echo 'pegg-run: b' >&2");

    cr_expect_not_null(run_lacks_status(run, 1));
    cr_expect_not_null(run_lacks_signal(run, SIGTERM));
    cr_expect_not_null(run_lacks_text(run, RUN_OUT, MATCH_ALL, "a"));
    cr_expect_not_null(run_lacks_text(run, RUN_OUT, MATCH_PART, "b"));
    cr_expect_not_null(run_lacks_text(run, RUN_ERR, MATCH_NONE, "b"));
    cr_expect_not_null(run_lacks_clean_end(run, NULL));
    cr_expect_not_null(run_lacks_denial(run, "b"));
    cr_expect_not_null(run_lacks_file(run, "f", NULL));
    cr_expect_not_null(run_lacks_file(run, "f", "b\n"));
}

Test(harness, passes_more_input_than_a_pipe_holds)
{
    AUTO_FREE char *input = xformat("%*d", 1 << 20, 1);

    expect_clean(RUN(world_new(VARIANT_PLAIN), .native = true, .argv = ARGS("cat"), .input = input), input);
}

Test(harness, an_ordinary_user_owns_the_world_and_reaches_the_fixtures)
{
    struct world *world = world_new(VARIANT_USER);

    world_write(world, "file", "a");
    expect_clean(
        RUN(world, .native = true, .shell = "test $(id -u) != 0 && @fixtures@/probe 'append file b' >/dev/stdout"),
        "ok\n");
}

Test(harness, the_outer_filter_refuses_what_docker_does)
{
    struct world *world = world_new(VARIANT_OUTER_FILTER);
    struct run *run = START(world, .native = true, .argv = ARGS("@fixtures@/probe"));

    world_mark(world, "@unshare@", "%d", SYS_unshare);
    world_mark(world, "@clone3@", "%d", SYS_clone3);
    cr_expect_str_eq(run_ask(run, "syscall @unshare@"), "EPERM");
    cr_expect_str_eq(run_ask(run, "syscall @clone3@"), "ENOSYS");
    expect_status(run_wait(run), 0);
}

Test(harness, a_tree_shows_each_kind_of_change)
{
    static const char *const changes[] = { "write d/f b", "chmod d/f 0600", "rename d/f d/g", "symlink g d/l" };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "d/f", "a");
    for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
        const char *before = world_tree(world, ".", TREE_CONTENT);

        expect_clean(RUN(world, .native = true, .argv = ARGS("@fixtures@/probe", changes[i])), "ok\n");
        cr_expect_str_neq(world_tree(world, ".", TREE_CONTENT), before, "%s", changes[i]);
    }
}

Test(harness, every_form_of_the_probe_gives_the_same_answers)
{
    static const char *const forms[][2] = {
        { "@fixtures@/probe", "" },
        { "@fixtures@/probe", "at" },
        { "@fixtures@/probe-static", "" },
        { "@fixtures@/probe-static", "at" },
    };

    for (size_t i = 0; i < ARRAY_LEN(forms); i++)
        expect_clean(
            RUN(world_new(VARIANT_PLAIN), .native = true,
                .argv = ARGS(forms[i][0], forms[i][1], "write a text; mkdir d; rename a b; read b; read a",
                             "list .; stat b; exec /bin/false; exec ./b",
                             "listen 127.0.0.1:0; connect own; fwrite hi; accept; fread")),
            "ok\nok\nok\nok text\nENOENT\nok b d\nok file 0644 4\nok status 1\nEACCES\nok\nok\nok\nok\nok hi\n");
}
