/* Names that are made to have the same hash_bytes() as another stand for nothing but themselves. */
#include "common/hash.h"
#include "tests/e2e/hidden/project.h"

/* They have the same hash wherever they start at a multiple of 8 bytes. */
#define REAL "aaaaaaaabbbbbbbb"
#define TWIN "aaaaaaa\341bbbbfbb\342"

/* A world in which "@pad@" is a folder such that what follows its slash starts at a multiple of 8. */
static struct world *padded_world(unsigned variant)
{
    struct world *world = world_new(variant);

    world_mark(world, "@pad@", "%.*s", (int)(8 - (strlen(world->workspace) + 2) % 8), "pppppppp");
    const char *real = world_path(world, "@pad@/" REAL "/x"), *twin = world_path(world, "@pad@/" TWIN "/x");
    cr_assert_eq(hash_bytes(real, strlen(real)), hash_bytes(twin, strlen(twin)));
    return world;
}

Test(collisions, end_no_pin)
{
    static const char *const lines[] = {
        "mkdir $t; ls $t; cat $t/x",
        "mkdir $t; echo a >$t/.gitignore; ls $t; rm $t/.gitignore; ls $t",
        "mkdir d; echo a >d/.gitignore; mv d $t; ls $t; cat $t/x",
    };

    for (size_t i = 0; i < 2 * ARRAY_LEN(lines); i++) {
        struct world *world = padded_world(i % 2 ? VARIANT_NO_SHIM : VARIANT_PLAIN);

        world_write(world, "@pad@/" REAL "/.gitignore", "local.yml\n");
        world_write(world, "@pad@/" REAL "/local.yml", CANARY);
        expect_clean(RUN(world, .folder = "@pad@", .shell = "echo '#' >" REAL "/.gitignore"), "");
        RUN(world, .folder = "@pad@", .shell = TEXT("t=" TWIN "; %s", lines[i / 2]));

        const struct run *run = RUN(world, .folder = "@pad@", .shell = "cd " REAL "; cat .gitignore local.yml");
        expect_denial(run, "an earlier");
        expect_out(run, "#\n");
    }
}

Test(collisions, do_not_hide_the_users_edit_of_an_ignore_file)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "echo x >.gitignore; echo shown >x");
    expect_clean(RUN(world, .shell = "printf " REAL " >.gitignore"), "");
    expect_denial(RUN(world, .shell = "cat x"), "an earlier");
    world_write(world, ".gitignore", TWIN);
    expect_clean(RUN(world, .shell = "cat x"), "shown\n");
}

Test(collisions, do_not_make_the_users_name_a_runs_link)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, REAL, PRECIOUS);
    const struct run *run = RUN(world, .shell = "ln " REAL " " TWIN "; rm " REAL " " TWIN);
    expect_denial(run, "delete " REAL);
    expect_file(run, REAL, PRECIOUS);
    expect_file(run, TWIN, NULL);
}

Test(collisions, do_not_make_a_file_tracked)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "git init -q; echo 'aaa*' >.gitignore; echo same | tee " REAL " " TWIN "; git add -f " REAL);
    const struct run *run = RUN(world, .shell = "cat " REAL " " TWIN);
    expect_denial(run, "ignored by");
    expect_out(run, "same\n");
}

Test(collisions, leave_each_workspace_its_record)
{
    static const char *const folders[] = { "@pad@/" REAL, "@pad@/" TWIN };
    struct world *world = padded_world(VARIANT_PLAIN);

    for (size_t i = 0; i < 2 * ARRAY_LEN(folders); i++) {
        world_folder(world, folders[i % 2]);
        expect_clean(RUN(world, .folder = folders[i % 2], .shell = i < 2 ? "echo a >made" : "rm made"), "");
    }
}
