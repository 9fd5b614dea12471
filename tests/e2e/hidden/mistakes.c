/* A .peggignore that would hide less than its author meant. */
#include "tests/e2e/hidden/project.h"

/* Each is a format for printf. */
static const char *const mistaken[][2] = {
    { "\\377\\376s\\0e\\0c\\0r\\0e\\0t\\0", "line 1: it is in UTF-16" },
    { "s\\0e\\0c\\0r\\0e\\0t\\0", "line 1: it is in UTF-16" },
    { "a\\rsecret\\r", "line 1: it ends in a carriage return alone" },
    { "a\\n./secret\\n", "line 2: a pattern cannot start with ./" },
    { "secret  # the keys", "line 1: a comment needs a line of its own" },
    { "\\n\\nconf\\\\secret\\r\\n", "line 3: a backslash does not divide folders" },
    { "conf\\\\*", "line 1: a backslash does not divide folders" },
    { "  secret", "line 1: it starts with a space" },
    { "secret\\t", "line 1: it ends in a tab" },
    { "\"secret\"", "line 1: quotes count" },
    { "{secret,other}", "line 1: braces are not expanded" },
    { "secre[t", "line 1: a [ is not closed" },
    { "../secret", "line 1: a pattern cannot reach above" },
    { "~/secret", "line 1: a pattern starts at its own folder" },
    { "@ws@/secret", "line 1: a pattern starts at its own folder" },
};

static const char *const sound[] = {
    "secret",
    "\\357\\273\\277secret\\r\\n",
    "  # a note\\n \\t\\n\\n/secret  \\n",
    "Issue \\\\#3\\n\\\\[id\\\\]\\n\\\\!a\\na\\\\ \\n\\\\{a,b}\\nsecre[t]\\n!*.md",
};

static void write_peggignore(const struct world *world, const char *folder, const char *format)
{
    run_setup(world, test_keep(xformat("printf '%s' >%s/.peggignore", format, folder)));
}

Test(mistakes, stop_the_run_and_are_placed)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "secret", CANARY);
    for (size_t i = 0; i < ARRAY_LEN(mistaken); i++) {
        write_peggignore(world, ".", mistaken[i][0]);
        struct run *run = RUN(world, .shell = "echo ran; cat secret");

        expect_status(run, 125);
        expect_out(run, "");
        expect_err_has(run, test_keep(xformat("@ws@/.peggignore: %s", mistaken[i][1])));
    }
    for (size_t i = 0; i < ARRAY_LEN(sound); i++) {
        write_peggignore(world, ".", sound[i]);
        struct run *run = RUN(world, .shell = "echo ran; cat secret");

        expect_out(run, "ran\n");
        expect_denial(run, "read secret: ignored by .peggignore:");
    }
}

Test(mistakes, further_down_hide_their_folder)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "sub/secret", CANARY);
        world_write(world, "open", "control");
        write_peggignore(world, "sub", "./secret");
        struct run *run = RUN(world, .shell = "cat open sub/secret");

        expect_out(run, "control");
        expect_err_has(run, "sub/.peggignore hides all of its folder: line 1: a pattern cannot start with ./");
    }
}
