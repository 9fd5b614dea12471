#include "tests/e2e/gate/asking.h"

#define LIST(world) RUN(world, .options = ARGS("decisions"))

Test(remembered, allow_all_and_reject_outlast_the_run_in_that_folder)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .options = ARGS(ANSWERING("allow"), "-c", "echo once")), "once\n");
    expect_clean(RUN(world, .options = ARGS(ANSWERING("allow_all"), "-c", "echo always")), "always\n");
    expect_status(RUN(world, .options = ARGS(ANSWERING("reject"), "-c", "echo never")), 126);
    take_questions(world);

    expect_status(RUN(world, .options = ARGS("-c", "echo once")), 126);
    expect_clean(RUN(world, .options = ARGS("-c", "echo always")), "always\n");
    expect_status(RUN(world, .options = ARGS("-c", "echo always"), .folder = "@out@"), 126);
    struct run *run = RUN(world, .options = ARGS(ANSWERING("allow"), "-c", "echo never"));
    expect_err_has(run, "permission denied for tool \"bash\": previously rejected: approver rejected the tool call");
    expect_questions(run, 0);
    cr_expect_str_eq(run_setup(world, "stat -c %a " PERMISSIONS), "600\n");

    unlink(world_path(world, PERMISSIONS));
    expect_clean(RUN(world, .options = ARGS(ANSWERING("allow"), "-c", "echo never")), "never\n");
}

Test(remembered, peggs_entries_count_and_a_rejection_comes_first)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *hash =
        run_setup(world, "printf %s '{\"command\":\"echo a \\u0026\\u0026 echo b\",\"workdir\":\"@ws@\"}' | sha256sum");

    world_mark(world, "@entry@", "{\"bash:%.64s\":{\"tool_name\":\"bash\",\"args_hash\":\"%.64s\",\"reason\":\"no\"}}",
               hash, hash);
    world_write(world, PERMISSIONS, "{\"allowed\":@entry@}");
    expect_clean(RUN(world, .options = ARGS("-c", "echo a && echo b")), "a\nb\n");
    expect_out_has(LIST(world), "stored by Pegg");
    world_write(world, PERMISSIONS, "{\"allowed\":@entry@,\"rejected\":@entry@}");
    expect_denial(RUN(world, .options = ARGS("-c", "echo a && echo b")), "previously rejected: no");
}

Test(remembered, a_corrupt_file_is_reported_and_kept)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, PERMISSIONS, "{\n\"allowed\": {oops");
    struct run *run = RUN(world, .options = ARGS(ANSWERING("allow_all"), "-c", "echo hi"));
    expect_out(run, "hi\n");
    expect_err_has(run, "permissions.json:2:");
    expect_err_has(run, "this run only");
    expect_err_has(LIST(world), "permissions.json:2:");
    run = RUN(world, .options = ARGS("decisions", "clear"));
    expect_status(run, 125);
    expect_file(run, PERMISSIONS, "{\n\"allowed\": {oops");
}

Test(remembered, a_home_that_cannot_be_written_keeps_the_answer_for_the_run)
{
    struct world *world = world_new(VARIANT_USER);

    run_setup(world, "chmod 500 @home@");
    struct run *run = RUN(world, .options = ARGS(ANSWERING("allow_all"), "-c", "echo hi"));
    run_setup(world, "chmod 700 @home@");
    expect_out(run, "hi\n");
    expect_err_has(run, "this run only");
}

Test(remembered, listing_forgetting_and_clearing)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(LIST(world), "No decisions are remembered.\n");
    world_write(world, "@out@/\033[2J", "text");
    RUN(world, .options = ARGS(ANSWERING("allow_all")), .argv = ARGS("cat", "@out@/\033[2J"));
    RUN(world, .options = ARGS(ANSWERING("allow_all"), "-c", "echo kept"));
    RUN(world, .options = ARGS(ANSWERING("reject"), "-c", "PASSWORD=hunter2hunter2 true"));
    expect_clean(RUN(world, .argv = ARGS("cat", "@out@/\033[2J")), "text");

    struct run *run = LIST(world);
    expect_out_has(run, "  read @out@/\\x1b[2J\n          in @ws@\n");
    expect_out_has(run, "approver rejected the tool call");
    cr_expect_not(strstr(world_read(world, PERMISSIONS), "hunter2"));

    const char *key = strstr(run->out, "run:");
    cr_assert_not_null(key);
    key = test_keep(xstrndup(key, strcspn(key, " ")));
    expect_err_has(RUN(world, .options = ARGS("decisions", "forget", "bash:")), "more than one");
    expect_clean(RUN(world, .options = ARGS("decisions", "forget", key)), "Forgot 1 decision.\n");
    expect_status(RUN(world, .options = ARGS("decisions", "forget", key)), 1);
    expect_denial(RUN(world, .argv = ARGS("cat", "@out@/\033[2J")), "out of bounds");
    expect_status(RUN(world, .options = ARGS("decisions", "forget")), 125);
    expect_clean(RUN(world, .options = ARGS("decisions", "clear")), "Forgot 2 decisions.\n");
    expect_status(RUN(world, .options = ARGS("-c", "echo kept")), 126);
}

Test(remembered, a_providers_key_is_not_written_down)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"permission\": {\"rules\": {\"bash\": \"ask\"}},"
                " \"providers\": [{\"provider\": \"openai\", \"api_key\": \"plainlookingcredential\"}]}");
    expect_clean(RUN(world, .options = ARGS(ANSWERING("allow_all"), "-c", "true plainlookingcredential")), "");
    expect_out_has(RUN(world, .options = ARGS("decisions")), "true [redacted]");
}
