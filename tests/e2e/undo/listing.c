/* `pegg-run changes`, and choosing what to undo. */
#include "tests/e2e/undo/project.h"

#define MIXED "echo x >>a; echo n >src/new; mv notes.md kept.md; git rm -q b; mkdir build; echo o >build/o"

TestSuite(listing, .timeout = 120);

Test(listing, says_what_ran_and_what_it_changed)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "cat a"), NULL);
    expect_clean(CHANGES(world), "No run has changed anything in @ws@.\n");
    expect_clean(RUN(world, .shell = MIXED), "");
    world_mark(world, "@id@", "%s", project_newest(world));
    expect_clean(CHANGES(world), "@id@  just now  sh -c '" MIXED "'\n"
                                 "  changed   a\n"
                                 "  removed   b\n"
                                 "  moved     notes.md -> kept.md\n"
                                 "  added     src/new\n"
                                 "  git       index\n"
                                 "  outputs   1 file\n");
    expect_clean(CHANGES(world, "@id@.2"), "@id@.2  just now  git rm -q b\n  removed   b\n  git       index\n");
    expect_out_has(CHANGES(world, "@id@.1", "--json"),
                   "{\"change\":\"moved\",\"path\":\"@ws@/kept.md\",\"from\":\"@ws@/notes.md\",\"class\":\"file\",");
    expect_out_has(RUN(world, .options = ARGS("changes"), .folder = "@out@"), "No run has changed");

    struct run *run = UNDO(world, "@id@.2");
    expect_file(run, "b", "b\nmore\n");
    expect_file(run, "src/new", "n\n");
    expect_out_has(CHANGES(world), "(partly undone)");
    expect_file(UNDO(world), "src/new", NULL);
    expect_err_has(UNDO(world), "there is nothing to undo");
    expect_err_has(UNDO(world, "@id@"), "@id@ is undone already");
}

Test(listing, hostile_names_stay_text_and_a_terminal_gets_colour)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "printf '\\033]0;title\\007\\n' >'x\033[2J\n  removed   a'"), "");
    struct run *run = CHANGES(world);
    expect_out_has(run, "added     x\\x1b[2J\\n  removed   a\n");
    expect_out_lacks(run, "\033");
    run = RUN(world, .native = true, .env = ARGS("TERM=xterm"),
              .argv = ARGS("script", "-qec", "@pegg-run@ changes; @pegg-run@ changes --diff", "/dev/null"));
    expect_out_has(run, "\033[32madded");
    expect_out_has(run, "\033[32m+\\x1b]0;title");
    expect_out_lacks(run, "\033[2J");
    expect_out_lacks(run, "\033]0;");
}

Test(listing, a_secret_in_the_command_line_is_not_stored)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "API_TOKEN=hunter2hunter2; echo x >new"), "");
    expect_out_has(CHANGES(world), "API_TOKEN=");
    expect_status(RUN(world, .native = true, .shell = "grep -r hunter2 @home@/.pegg"), 1);
}

Test(listing, the_diff_applies_in_reverse)
{
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, "ln -s a link; : >empty; printf 'a\\0b' >binary; printf 'crlf\\r\\n' >dos; echo f >becomes");
    const char *before = project_state(world, ".");
    expect_status(
        RUN(world, .options = ARGS("--allow-delete", "."),
            .shell =
                "printf x >>a; mv src lib; chmod +x b; ln -sf b link; rm empty; : >none; printf '\\0' >>binary; "
                "printf 'more\\r\\n' >>dos; echo y >'two \"words\"'; echo z >'l\nine'; rm becomes; ln -s a becomes"),
        0);
    run_setup(world, "@pegg-run@ changes --diff >@out@/patch");
    /* It shows the same after a later run. */
    const char *id = project_newest(world);
    expect_status(RUN(world, .shell = "echo later >a"), 0);
    run_setup(
        world,
        test_keep(xformat(
            "@pegg-run@ changes %s --diff | cmp - @out@/patch; @pegg-run@ undo; patch -R -p1 --binary <@out@/patch",
            id)));
    expect_state(world, ".", before);
}

Test(listing, since_takes_several_runs_and_bad_arguments_are_named)
{
    struct world *world = project_new(VARIANT_PLAIN);
    const char *before = project_state(world, ".");

    for (int i = 0; i < 3; i++)
        expect_clean(RUN(world, .shell = "echo x >>notes.md"), "");
    cr_expect_eq(count_occurrences(CHANGES(world, "--since", "10m")->out, "changed   notes.md"), 3);
    expect_err_has(UNDO(world, "--since", "0s"), "no run has changed");
    expect_err_has(UNDO(world, "--since", "soon"), "--since: expected a time");
    expect_err_has(UNDO(world, "nosuch"), "no run has the ID \"nosuch\"");
    expect_status(UNDO(world, "a", "b"), 125);
    expect_clean(UNDO(world, "--since", test_keep(xstrndup(run_setup(world, "date -d '-2 min' +%H:%M"), 5))), NULL);
    expect_state(world, ".", before);
}

Test(listing, a_pause_ends_a_step_and_an_open_one_is_not_undone)
{
    struct world *world = project_new(VARIANT_PLAIN);
    struct run *shell = START(world, .argv = ARGS("sh"));

    run_ask(shell, "exec 3>>notes.md; echo first >first; echo done");
    if (strstr(CHANGES(world)->out, "(running)")) {
        struct run *early = UNDO(world);

        expect_that(early, early->status == 1 || !strstr(CHANGES(world)->out, "(running)"), "a refusal");
    }
    while (strstr(CHANGES(world)->out, "(running)"))
        usleep(200 * 1000);
    run_ask(shell, "echo late >&3; echo second >second; echo done");
    expect_status(run_wait(shell), 0);
    world_mark(world, "@id@", "%s", project_newest(world));
    struct run *run = UNDO(world, "@id@.2");
    expect_file(run, "second", NULL);
    expect_file(run, "first", "first\n");
    expect_file(UNDO(world), "notes.md", "z\ny\n");
}

Test(listing, a_file_that_came_or_went_reads_as_diff_prints_it)
{
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, "mkdir @out@/texts; cd @out@/texts; echo 1 >one; seq 3 >three; printf '1\\n2' >cut; echo >blank; "
                     "printf 'a\\0b\\r\\n' >binary; cp -r . @ws@/old");
    expect_status(RUN(world, .options = ARGS("--allow-delete", "old"), .shell = "cp -r old new; rm -r old"), 0);
    run_setup(world, "@pegg-run@ changes --diff | grep -av '^diff \\| file mode ' >@out@/patch; cd @out@/texts; "
                     "{ for f in *; do diff -au -L /dev/null -L b/new/$f /dev/null $f; done; "
                     "for f in *; do diff -au -L a/old/$f -L /dev/null $f /dev/null; done; } | cmp - @out@/patch");
}
