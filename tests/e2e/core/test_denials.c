/* The lines that a user reads, and files that become hidden while the command runs. */
#include "tests/support/ways.h"

#define DENIAL "pegg-run: permission denied for tool "

Test(denials, one_line_gives_the_cause_and_the_fix)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".gitignore", "# Settings.\nlocal.yml\n");
        world_write(world, "config/local.yml", "secret");
        world_write(world, "@out@/file", "outside");

        struct run *run = RUN(world, .argv = ARGS("@fixtures@/probe", "read @out@/file; read config/local.yml"));
        expect_status(run, 0);
        expect_out(run, "EACCES\nEACCES\n");
        expect_err(run, DENIAL "\"run\": read @out@/file: out of bounds (allow with --allow-read @out@/file)\n" DENIAL
                               "\"run\": read config/local.yml: ignored by .gitignore:2 "
                               "(allow with --allow-read config/local.yml)\n");
        expect_denial(RUN(world, .options = ARGS("--tool", "grep"), .shell = "cat @out@/file"), "tool \"grep\"");
    }
}

Test(denials, the_fix_works_as_printed_from_any_folder)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "git init -q; mkdir sub; echo '*.yml' >.gitignore; echo text >\"sub/it's here.yml\"");

    struct run *run = RUN(world, .folder = "sub", .argv = ARGS("cat", "it's here.yml"));
    const char *fix = strstr(run->err, "--allow-read");
    cr_assert_not_null(fix, "%s", run_describe(run));
    world_mark(world, "@fix@", "%.*s", (int)strcspn(fix, ")"), fix);
    expect_clean(RUN(world, .native = true, .folder = "sub", .shell = "@pegg-run@ @fix@ -- cat \"it's here.yml\""),
                 "text\n");
}

Test(denials, repeats_are_folded_and_lines_are_capped)
{
    enum {
        FILES = 500
    };

    FOR_EACH_WORLD(world) {
        world_mark(world, "@count@", "%d", FILES);
        run_setup(world, "cd @out@; touch $(seq @count@)");

        struct run *run = RUN(world, .shell = "for i in 1 2 3 4 5; do cat @out@/1; done 2>/dev/null");
        expect_that(run, count_occurrences(run->err, DENIAL) == 1, "one denial line");
        run = RUN(world, .shell = "cat $(seq -f @out@/%g @count@) 2>&1 | grep -c 'Permission denied'");
        expect_out(run, "@count@\n");
        expect_that(run, count_occurrences(run->err, DENIAL) > 1 && count_occurrences(run->err, "\n") < FILES / 4,
                    "a few denial lines");
    }
}

Test(denials, quiet_drops_the_line_and_keeps_the_denial)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "secret");
    expect_clean(RUN(world, .options = ARGS("--quiet"), .argv = ARGS("@fixtures@/probe", "read .env")), "EACCES\n");
}

Test(denials, control_characters_in_names_are_escaped)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *name = "@out@/a\033[2J\nb";

    world_write(world, name, "text");

    struct run *run = RUN(world, .argv = ARGS("sh", "-c", "cat \"$0\" 2>/dev/null", name));
    expect_denial(run, "a\\x1b[2J\\nb");
    expect_err_lacks(run, "\033");
    expect_that(run, count_occurrences(run->err, "\n") == 1, "one line");
}

static void expect_answer(struct run *run, const char *step, const char *answer)
{
    const char *actual = run_ask(run, step);

    expect_that(run, str_eq(actual, answer), "`%s` to give %s", step, answer);
}

ParameterizedTestParameters(denials, cover_what_appears_during_the_run)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, denials, cover_what_appears_during_the_run)
{
    struct world *world = world_new(way->variant);

    world_write(world, "notes", "notes");

    struct run *run = way_start(way, world, (struct command){ 0 });
    expect_answer(run, "read .env", "ENOENT");
    expect_answer(run, "list .", "ok notes");
    run_setup(world, "echo secret >.env");
    expect_answer(run, "read .env", "EACCES");
    expect_answer(run, "list .", "ok notes");

    /* An editor saves by rename, here over a name that was the run's own. */
    run_setup(world, "echo local >.gitignore");
    expect_answer(run, "write local mine", "ok");
    expect_answer(run, "read local", "ok mine");
    run_setup(world, "echo secret >saved; mv saved local");
    expect_answer(run, "read local", "EACCES");

    expect_answer(run, "read notes", "ok notes");
    run_setup(world, "echo notes >>.gitignore");
    expect_answer(run, "read notes", "EACCES");
    expect_answer(run, "list .", "ok .gitignore");
    expect_out_lacks(run_wait(run), "secret");
}
