/* Cases that random sequences reach only now and then. */
#include "tests/e2e/recovery/churn.h"

static const char *const lines[] = {
    "rm a/b",                                    /* One of two names. */
    "mv c twin",                                 /* Over a file of the same content, mode and time. */
    "mv a e; ln -s e a",                         /* A link stands where a folder was. */
    "ln d e; rm d; mv e d; echo more >>d; rm c", /* The only name that is left is a new one. */
};

Test(examples, are_undone_and_done_again)
{
    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = world_new(VARIANT_PLAIN);
        AUTO_STRLIST struct strlist known = { 0 };

        churn_plant(world, ".");
        run_setup(world, "cp -p c twin");
        const char *before = snapshot(world);
        expect_status(RUN(world, .options = MAY_DELETE, .shell = lines[i]), 0);
        const char *after = snapshot(world);
        if (expect_restored(UNDO(world, new_run_id(world, &known)), before, lines[i]))
            expect_restored(UNDO(world, new_run_id(world, &known)), after, lines[i]);
    }
}

Test(examples, removing_one_name_leaves_the_other_free_to_be_edited)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "echo old >one; ln one other");
    expect_status(RUN(world, .options = MAY_DELETE, .shell = "rm one"), 0);
    world_write(world, "other", "edited");

    const struct run *run = UNDO(world);
    expect_clean(run, NULL);
    expect_file(run, "one", "old\n");
    expect_file(run, "other", "edited");
}

Test(examples, an_undone_run_that_rewrote_nothing_is_no_conflict)
{
    struct world *world = world_new(VARIANT_PLAIN);

    churn_plant(world, ".");
    const char *before = snapshot(world);
    expect_clean(RUN(world, .shell = "chmod 600 c"), "");
    await_later_file_times(0);
    expect_clean(RUN(world, .shell = ": >>c; chmod 640 c; chmod 600 c"), "");
    expect_clean(UNDO(world), NULL);
    expect_restored(UNDO(world), before, "");
}

Test(examples, a_mode_is_not_skipped_in_silence_after_a_later_edit)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "echo old >file; chmod 644 file");
    expect_clean(RUN(world, .shell = "chmod 600 file"), "");
    run_setup(world, "echo edited >file");
    expect_err_has(UNDO(world), "file has changed since");
    expect_clean(UNDO(world, "--force"), NULL);
    cr_expect_str_eq(run_setup(world, "stat -c %a file; cat file"), "644\nedited\n");
}
