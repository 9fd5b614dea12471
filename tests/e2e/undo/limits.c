/* What is not kept, and how long and how much is. */
#include "tests/e2e/undo/project.h"

#define USER_CONFIG "@home@/.pegg/pegg-run.json"

TestSuite(limits, .timeout = 120);

Test(limits, dependencies_and_a_runs_outputs_are_named_and_not_kept)
{
    struct world *world = project_new(VARIANT_PLAIN);

    world_write(world, "node_modules/x/index.js", "package-text");
    expect_status(RUN(world, .shell = "mkdir build; echo output-text >build/o"), 0);
    expect_clean(RUN(world, .shell = "make -v >/dev/null; rm -r node_modules build; echo t >$TMPDIR/t; echo x >>a"),
                 "");
    expect_status(RUN(world, .native = true, .shell = "grep -r -e 'package.text' -e '^output.text' @home@/.pegg/undo"),
                  1);
    struct run *run = UNDO(world);
    expect_out_has(run, "not kept  node_modules\n  not kept  1 build output\n");
    expect_file(run, "a", "a\nedit\n");
}

Test(limits, a_link_that_gave_way_to_an_empty_dependency_folder_comes_back)
{
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, "ln -s src node_modules");
    expect_status(
        RUN(world, .options = ARGS("--allow-delete", "node_modules"), .shell = "rm node_modules && mkdir node_modules"),
        0);
    struct run *run = UNDO(world);
    expect_status(run, 0);
    expect_file(run, "node_modules/m.c", "m\n");
}

Test(limits, a_granted_folder_is_kept_with_or_without_git)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "outside");
    world_write(world, "file", "inside");
    expect_err_has(RUN(world, .options = ARGS("--allow-write", "@out@"), .shell = ": >@out@/file; : >file"),
                   "no copy of");
    struct run *run = UNDO(world);
    expect_file(run, "@out@/file", "outside");
    expect_file(run, "file", "inside");
}

Test(limits, only_the_user_turns_undo_off)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .options = ARGS("--no-undo"), .shell = "echo 1 >a"), "");
    world_write(world, USER_CONFIG, "{\"sandbox\": {\"undo\": false}}");
    expect_clean(RUN(world, .shell = "echo 2 >a"), "");
    cr_expect_not(world_exists(world, "@home@/.pegg/undo"));
    world_write(world, USER_CONFIG, "{\"sandbox\": {\"undo\": {\"days\": 0}}}");
    expect_err_has(RUN(world, .shell = "true"), "expected a number above 0");
    world_write(world, USER_CONFIG, "{}");
    world_write(world, "tsforge.config.json", "{\"sandbox\": {\"undo\": false}}");
    expect_err_has(RUN(world, .shell = "echo 3 >a"), "sandbox.undo");
    expect_file(UNDO(world), "a", "2\n");
}

Test(limits, old_entries_leave)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "echo old >>a"), "");
    run_setup(world, "touch -d '-6 days' @home@/.pegg/undo/v1/*; rm @home@/.pegg/undo/v1/usage");
    expect_clean(RUN(world, .shell = "echo new >>b"), "");
    expect_out_has(CHANGES(world), "echo old");
    world_write(world, USER_CONFIG, "{\"sandbox\": {\"undo\": {\"days\": 5}}}");
    expect_clean(RUN(world, .shell = "echo newest >>b"), "");
    expect_out_lacks(CHANGES(world), "echo old");
    expect_out_has(CHANGES(world), "echo new ");
}

Test(limits, a_run_whose_first_step_is_over_seven_days_old_is_undone_in_part_and_says_so)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_status(RUN(world, .shell = "echo first >>a; git status; echo second >b"), 0);
    const char *id = project_newest(world);
    run_setup(world, "cd @home@/.pegg/undo/v1; touch -d '-169 hours' *.1; rm usage");
    expect_clean(RUN(world, .shell = "echo x >>notes.md"), "");
    struct run *run = UNDO(world, id);
    expect_err_has(run, "have left the journal, and stay as they are");
    expect_file(run, "a", "a\nedit\nfirst\n");
    expect_status(RUN(world, .native = true, .shell = "git diff --quiet b"), 0);
}

Test(limits, a_write_that_was_approved_is_kept)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "outside");
    expect_file(RUN(world, .options = ARGS("--approver", "echo allow"), .shell = "echo x >@out@/file"), "@out@/file",
                "x\n");
    expect_file(UNDO(world), "@out@/file", "outside");
}

Test(limits, past_the_size_outputs_leave_first_and_what_git_lacks_last)
{
    static const char *const names[] = { "mine", "tracked", "build/out" };
    struct world *world = project_new(VARIANT_PLAIN);
    const char *ids[ARRAY_LEN(names)];

    run_setup(world, "mkdir build; for f in mine tracked build/out 1 2; do head -c 1000000 /dev/urandom >$f; done; "
                     "git add tracked; git commit -qm big");
    world_write(world, USER_CONFIG, "{\"sandbox\": {\"undo\": {\"megabytes\": 3.5}, \"buildOutputs\": \"visible\"}}");
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        expect_status(RUN(world, .options = ARGS("--allow-delete", "."), .argv = ARGS("rm", names[i])), 0);
        ids[i] = project_newest(world);
    }
    expect_status(RUN(world, .shell = ": >1"), 0);
    expect_out_has(UNDO(world, ids[2]), "not kept  1 build output");
    expect_status(CHANGES(world, ids[1]), 0);
    expect_status(RUN(world, .shell = ": >2"), 0);
    expect_err_has(CHANGES(world, ids[1]), "no run has the ID");
    expect_status(UNDO(world, ids[0]), 0);
    cr_expect_str_eq(run_setup(world, "wc -c <mine"), "1000000\n");
}

Test(limits, one_huge_file_costs_no_smaller_last_copy)
{
    struct world *world = project_new(VARIANT_PLAIN);

    world_write(world, USER_CONFIG, "{\"sandbox\": {\"undo\": {\"megabytes\": 1}}}");
    expect_status(RUN(world, .shell = ": >notes.md"), 0);
    const char *id = project_newest(world);
    expect_clean(RUN(world, .shell = "head -c 3000000 /dev/urandom >f; git --version; rm f"), NULL);
    expect_clean(RUN(world, .shell = "echo x >>a"), "");
    cr_expect_lt(strtol(run_setup(world, "du -sk @home@/.pegg/undo"), NULL, 10), 1024);
    expect_file(UNDO(world, id), "notes.md", "z\ny\n");
}

Test(limits, a_file_too_large_to_copy_is_not_destroyed)
{
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, "truncate -s 1100M big");
    if (RUN(world, .native = true, .shell = "cp --reflink=always big @home@/shared")->status == 0)
        cr_skip_test("this filesystem shares blocks, so no file is too large");
    struct run *run = RUN(world, .shell = ": >big");
    expect_denial(run, "edit big: undo cannot keep its content: one step may copy up to 1 GiB (allow with --no-undo)");
    run = RUN(world, .shell = "echo x >>big");
    expect_status(run, 0);
    expect_err_has(run, "big is too large to keep");
    expect_status(RUN(world, .options = ARGS("--allow-delete", "big"), .argv = ARGS("rm", "big")), 0);
    expect_status(UNDO(world), 0);
    cr_expect_str_eq(run_setup(world, "stat -c %s big"), "1153433602\n");
    expect_file(RUN(world, .options = ARGS("--no-undo"), .shell = ": >big"), "big", "");
}

Test(limits, a_long_copy_is_made_before_the_change)
{
    struct world *world = project_new(VARIANT_PLAIN);
    const char *sum = run_setup(world, "head -c 6000000 /dev/urandom >big; cksum big");

    expect_file(RUN(world, .shell = "echo x >big"), "big", "x\n");
    expect_status(UNDO(world), 0);
    cr_expect_str_eq(run_setup(world, "cksum big"), sum);
}

Test(limits, with_no_writable_home_runs_go_on_and_doctor_says_so)
{
    struct world *world = project_new(VARIANT_USER);

    expect_out_has(RUN(world, .options = ARGS("doctor")), "ok       undo");
    run_setup(world, "chmod 555 @home@");
    expect_clean(RUN(world, .shell = "echo x >a; cat a"), "x\n");
    expect_out_has(RUN(world, .options = ARGS("doctor")), "note     undo         off");
    run_setup(world, "chmod 755 @home@");
}
