/* A system call is held while its question is put, and then goes on or fails. */
#include "tests/e2e/gate/asking.h"

static const struct {
    const char *operations;
    size_t questions;
} rows[] = {
    { "read @out@/file", 1 },
    { "list @out@/folder", 1 },
    { "write @out@/new text; append @out@/new more; chmod @out@/new 0600", 1 },
    { "write @out@/file changed", 1 },
    { "append @out@/file more", 1 },
    { "open @out@/new wronly,creat,excl", 1 },
    { "truncate @out@/file 1", 1 },
    { "chmod @out@/file 0600", 1 },
    { "chown @out@/file", 1 },
    { "utimes @out@/file 1000; mtime @out@/file", 1 },
    { "mkdir @out@/new", 1 },
    { "mkfifo @out@/new", 1 },
    { "symlink file @out@/new", 1 },
    { "unlink @out@/file", 1 },
    { "rmdir @out@/empty", 1 },
    { "rename @out@/file @out@/new", 2 },
    { "rename mine @out@/file", 1 },
    { "link @out@/file linked", 1 },
    { "write .envrc text", 1 },
};

static void furnish(const struct world *world)
{
    run_setup(world,
              "rm -f linked .envrc && echo mine >mine && cd @out@ && rm -rf new file && mkdir -p folder empty && "
              "echo text >file && echo >folder/entry");
}

static const char *trees(const struct world *world)
{
    return test_keep(
        xformat("%s%s", world_tree(world, "@out@", TREE_CONTENT), world_tree(world, "@ws@", TREE_CONTENT)));
}

static void try_rows(unsigned variant, const char *probe)
{
    struct world *world = world_new(variant);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *const *argv = ARGS(probe, rows[i].operations);

        furnish(world);
        const char *native = RUN(world, .native = true, .argv = argv)->out, *after = trees(world);
        furnish(world);
        const char *before = trees(world);

        struct run *run = RUN(world, .options = ARGS("--allow-delete", "@root@", ANSWERING("no")), .argv = argv);
        expect_out_has(run, "EACCES");
        expect_that(run, str_eq(trees(world), before), "no change");
        expect_questions(run, 1);

        run = RUN(world, .options = ARGS("--allow-delete", "@root@", ANSWERING("allow")), .argv = argv);
        expect_status(run, 0);
        expect_out(run, native);
        expect_err_lacks(run, "denied");
        expect_that(run, str_eq(trees(world), after), "the same files as without the sandbox");
        expect_questions(run, rows[i].questions);
    }
}

Test(held, with_the_shim)
{
    try_rows(VARIANT_PLAIN, "@fixtures@/probe");
}

Test(held, without_the_shim)
{
    try_rows(VARIANT_NO_SHIM, "@fixtures@/probe");
}

Test(held, from_a_static_program_of_an_ordinary_user)
{
    try_rows(VARIANT_USER, "@fixtures@/probe-static");
}

Test(held, an_approval_covers_one_path_and_one_kind_of_access)
{
    struct world *world = world_new(VARIANT_PLAIN);

    furnish(world);
    struct run *run =
        RUN(world, .options = ARGS("--approver", "grep -q 'action.:.read.,.target.:.[^,]*file\"' && echo allow"),
            .argv = ARGS("@fixtures@/probe", "read @out@/file", "write @out@/file x", "open @out@/file rdwr",
                         "open @out@/file rdonly,trunc", "read @out@/folder/entry"));
    expect_out(run, "ok text\\n\nEACCES\nEACCES\nEACCES\nEACCES\n");
    expect_file(run, "@out@/file", "text\n");

    run = RUN(world, .options = ARGS("--approver", "grep -q 'action.:.write' && echo allow"),
              .argv = ARGS("@fixtures@/probe", "append @out@/file x", "read @out@/file", "open @out@/file rdwr"));
    expect_out(run, "ok\nEACCES\nEACCES\n");
}

Test(held, other_processes_go_on_meanwhile)
{
    struct world *world = world_new(VARIANT_PLAIN);

    furnish(world);
    run_setup(world, "mkfifo @root@/answer");
    struct run *run = START(world, .options = ARGS("--approver", "echo asked >&2; cat @root@/answer"),
                            .shell = "cat @out@/file & read go; cat mine; mkdir made; mv made moved; echo done; wait");
    run_await_err(run, "asked");
    run_send(run, "\n");
    run_await(run, "mine\ndone\n");
    run_setup(world, "echo allow >@root@/answer");
    expect_out(run_wait(run), "mine\ndone\ntext\n");
}

Test(held, ten_processes_at_once_get_one_question_at_a_time_and_none_twice)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "cd @out@ && for f in 0 1 2; do printf x >$f; done");
    struct run *run = RUN(
        world,
        .options = ARGS("--approver", "mkdir @root@/busy && cat >>@root@/questions && rmdir @root@/busy && echo allow"),
        .shell = "for f in 0 1 2 0 1 2 0 1 2 0; do (read x <@out@/$f; echo $x) & done; wait");
    expect_clean(run, "x\nx\nx\nx\nx\nx\nx\nx\nx\nx\n");
    expect_questions(run, 3);
}
