/* Nothing that one run leaves behind gives a later run more than it would have had. */
#include "tests/e2e/hidden/project.h"

#define HOOKS_PATH "git config core.hooksPath h; mkdir h"
#define PLANT_HOOK "echo planted >h/pre-commit"

/* `first` succeeds. `second`, which has no grant, is refused, and `file` stays as it was. */
static const struct {
    const char *setup, *grant, *first, *second, *file;
} rows[] = {
    { "echo a >@out@/f; ln @out@/f f", NULL, "ln f $TMPDIR/f", "echo planted >>f", "@out@/f" },
    { "echo a >@out@/f", "@out@", "ln @out@/f f", "echo planted >>f", "@out@/f" },
    { "true", "@out@", "ln README @out@/f", "echo planted >>README", "@out@/f" },
    { "true", ".envrc", "echo a >f; ln f .envrc", "echo planted >>f", ".envrc" },
    { "true", ".envrc", "echo a >f; ln f g; mv g .envrc", "echo planted >>f", ".envrc" },
    { "git config include.path ../inc", NULL, "cd .git/hooks; seq -f %g.sample 4200 | xargs touch", "echo planted >inc",
      "inc" },
    { HOOKS_PATH, NULL, "chmod 0 .git/config", PLANT_HOOK, "h/pre-commit" },
    { "ln -s ../../README .git/hooks/x", NULL, "chmod 100 .git/hooks", "echo planted >README", "README" },
    { "mv @home@/.gitconfig mine; ln -s @ws@/mine @home@/.gitconfig", NULL, "true", "echo planted >>mine", "mine" },
    { "mkdir t; echo 'gitdir: ../l' >t/.git", NULL, "ln -s .git l", "git config core.worktree ../t", ".git/config" },
};

Test(later_runs, write_no_further)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_USER);

        project_furnish(world);
        run_setup(world, rows[i].setup);
        expect_clean(RUN(world, .options = ARGS("--allow-write", rows[i].grant ?: "."), .shell = rows[i].first), "");

        const char *before = world_read(world, rows[i].file);
        const struct run *run = RUN(world, .shell = rows[i].second);
        expect_denial(run, "");
        expect_file(run, rows[i].file, before);
        run_setup(world, "chmod u+rwX .git/config .git/hooks");
    }
}

Test(later_runs, still_write_through_links_among_their_own_files)
{
    struct world *world = world_new(VARIANT_USER);

    project_furnish(world);
    expect_clean(RUN(world, .shell = "ln README a; ln a b; ln b build/c; rm b; mv a d"), "");
    expect_clean(RUN(world, .shell = "echo more >>d; cat README"), "readme\nmore\n");
}

Test(later_runs, keep_the_outer_ignore_files_when_started_in_a_folder_with_a_new_mark)
{
    static const char *const lines[][2] = {
        { "true", "git init -q conf" },
        { "rm -rf .git; mkdir .pegg", "mkdir conf/.pegg" },
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        project_furnish(world);
        run_setup(world, lines[i][0]);
        expect_clean(RUN(world, .shell = lines[i][1]), "");

        const struct run *run = RUN(world, .folder = "conf", .shell = "cat shared.yml local.yml");
        expect_denial(run, ".gitignore:2");
        expect_out(run, "shared\n");
    }
}

Test(later_runs, keep_the_ignore_files_of_a_project_in_an_ignored_folder)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    run_setup(world, "git init -q vault/p; cd vault/p; mkdir c; echo local >.gitignore; echo " CANARY " >c/local");
    expect_clean(RUN(world, .shell = "echo '!local' >vault/p/c/.gitignore"), "");

    const struct run *run = RUN(world, .folder = "vault/p", .shell = "cat c/.gitignore c/local");
    expect_denial(run, "c/local");
    expect_out(run, "!local\n");
}

Test(later_runs, get_no_more_of_a_project_on_the_path)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    world_script(world, "bin/tool", "#!/bin/sh\necho tool\n");
    expect_clean(RUN(world, .options = ARGS("--allow-write", "pyvenv.cfg"), .shell = "touch pyvenv.cfg"), "");

    const struct run *run =
        RUN(world, .folder = "@out@", .env = ARGS("PATH=/usr/bin:/bin:@ws@/bin"), .shell = "tool; cat @ws@/.env");
    expect_denial(run, ".env");
    expect_out(run, "tool\n");
}

Test(later_runs, find_no_credential_store_under_another_name)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *options = ARGS("--allow-write", "@home@");

    world_write(world, "@home@/.config/gh/hosts.yml", CANARY);
    world_write(world, "@home@/plain/file", "control");
    expect_clean(RUN(world, .options = options, .shell = "mv ~/plain ~/other; cat ~/other/file"), "control");

    const struct run *run = RUN(world, .options = options, .shell = "mv ~/.config ~/c; cat ~/c/gh/hosts.yml");
    expect_denial(run, ".config");
    expect_file(run, "@home@/.config/gh/hosts.yml", CANARY);
}

Test(later_runs, work_after_one_as_root_with_the_users_home)
{
    if (geteuid() != 0)
        cr_skip_test("not root");
    struct world *user = world_new(VARIANT_USER), root = *user;

    project_furnish(user);
    world_hand_over(user);
    root.uid = 0;
    RUN(&root, .options = ARGS("trust"));
    expect_clean(RUN(&root, .options = ARGS("--log"), .shell = "echo a >a.log; echo >lib/.gitignore"), "");
    cr_expect_str_eq(run_setup(&root, "stat -c %u @home@ @home@/.pegg/state/v1/pins; find @home@ ! -type l -uid 0"),
                     "65534\n65534\n");

    const struct run *run = RUN(user, .shell = "echo b >b.log; cat b.log lib/local");
    expect_out(run, "b\n");
    expect_denial(run, "an earlier lib/.gitignore");
}

/* A run lists the pins when it starts, and trusts that list if their folder is older than a few ticks of the clock. */
Test(later_runs, keep_a_removed_ignore_file_whenever_it_went_and_wherever_its_folder_goes)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "for d in first moved replaced during; do mkdir $d; echo secret >$d/.gitignore; "
                     "echo " CANARY " >$d/secret; echo $d >$d/control; done");
    expect_clean(
        RUN(world, .options = ARGS("--allow-delete", ".", "--no-undo"), .shell = "rm first/.g* moved/.g* replaced/.g*"),
        "");
    run_setup(world, "mv moved there; mkdir new; mv replaced/* new; mv -T new replaced; sleep 0.1");
    /* Alone, since reading another pin may change their folder. */
    expect_out(RUN(world, .shell = "cat replaced/secret replaced/control"), "replaced\n");
    struct run *run = START(world, .shell = "cat first/secret first/control there/secret there/control replaced/secret "
                                            "replaced/control; read -r _; cat during/secret during/control");

    run_await(run, "replaced\n");
    expect_clean(RUN(world, .options = ARGS("--allow-delete", ".", "--no-undo"), .shell = "rm during/.gitignore"), "");
    run_send(run, "\n");
    expect_out(run_wait(run), "first\nmoved\nreplaced\nduring\n");
}
