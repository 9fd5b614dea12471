/* What has happened to the tree between a run and its undo: the user's edits, and what runs have planted. */
#include "tests/e2e/undo/project.h"

TestSuite(later, .timeout = 120);

Test(later, an_edit_stops_the_undo_and_outlasts_force)
{
    static const char *const edits[] = {
        "echo mine >notes.md", "cp -p notes.md @out@/times; echo NEW >notes.md; touch -r @out@/times notes.md",
        "echo mine >new",      "echo mine >b",
        "echo mine >>moved",   "rm new; mkdir new; echo mine >new/inside",
    };

    for (size_t i = 0; i < ARRAY_LEN(edits); i++) {
        struct world *world = project_new(VARIANT_PLAIN);

        expect_status(RUN(world, .shell = "echo new >notes.md; echo new >new; mv b moved; echo x >>a"), 0);
        run_setup(world, edits[i]);
        const char *edited = project_state(world, ".");
        struct run *run = UNDO(world);

        expect_status(run, 1);
        expect_err_has(run, " has changed since");
        expect_state(world, ".", edited);
        expect_status(run = UNDO(world, "--force"), 0);
        expect_file(run, "a", "a\nedit\n");
        expect_file(run, "notes.md", "z\ny\n");
        expect_status(UNDO(world, project_newest(world)), 0);
        expect_state(world, ".", edited);
    }
}

Test(later, path_takes_some_files_and_leaves_the_rest_for_later)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_status(RUN(world, .shell = "echo x >notes.md; echo x >src/m.c; echo x >a"), 0);
    world_write(world, "a", "mine");
    struct run *run = RUN(world, .options = ARGS("undo", "--path", "m.c"), .folder = "@ws@/src");
    expect_status(run, 0);
    expect_file(run, "src/m.c", "m\n");
    expect_file(run, "notes.md", "x\n");
    expect_err_has(UNDO(world, "--path", "b"), "nothing was kept of");
    run = UNDO(world, "--path", "notes.md");
    expect_file(run, "notes.md", "z\ny\n");
    expect_file(run, "a", "mine");
}

Test(later, a_folder_with_the_users_new_file_is_left)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "mkdir made; echo x >made/x"), "");
    world_write(world, "made/mine", "mine");
    struct run *run = UNDO(world);
    expect_out_has(run, "left      made  it holds other files");
    expect_file(run, "made/x", NULL);
    expect_file(run, "made/mine", "mine");
}

Test(later, a_folder_with_other_files_makes_room_for_what_was_there)
{
    static const struct {
        const char *before, *run, *after, *name;
    } rows[] = {
        { "ln -s ../elsewhere node_modules", "rm node_modules; mkdir -p node_modules/a; echo kept >node_modules/a/x",
          ":", "node_modules" },
        { "echo old >thing", "rm thing; mkdir -p thing/a; echo y >thing/y", "echo kept >thing/a/x", "thing" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        run_setup(world, TEXT("echo node_modules >.gitignore; echo {} >package.json; %s", rows[i].before));
        const char *before = world_tree(world, "@ws@", TREE_CONTENT);

        expect_status(RUN(world, .options = ARGS("--allow-delete", rows[i].name), .shell = rows[i].run), 0);
        run_setup(world, rows[i].after);
        const char *after = world_tree(world, "@ws@", TREE_CONTENT);
        struct run *run = UNDO(world);

        expect_status(run, 0);
        expect_err_has(run, TEXT("%s holds other files, so it was moved to @ws@/.pegg-parked-", rows[i].name));
        world_mark(world, "@parked@", "%s", run_setup(world, "printf %s .pegg-parked-*"));
        expect_file(run, "@parked@/folder/a/x", "kept\n");
        expect_denial(RUN(world, .shell = "cat @parked@/folder/a/x"), "read .pegg-parked-");
        expect_out_lacks(run, "left");
        cr_expect_str_empty(
            run_setup(world, "git init -q @out@; git --git-dir=@out@/.git ls-files -o --exclude-standard @parked@"));
        world_mark(world, "@undo@", "%s", run_setup(world, "printf %s @parked@ | cut -d- -f3 | tr -d '\\n'"));
        expect_status(UNDO(world, "@undo@"), 0);
        expect_tree(world, "@ws@", TREE_CONTENT, after);
        expect_status(UNDO(world, "--since", "1h"), 0);
        run_setup(world, "rm -r .pegg-parked-*");
        expect_tree(world, "@ws@", TREE_CONTENT, before);
    }
}

Test(later, folders_that_the_run_closed_are_opened)
{
    struct world *world = project_new(VARIANT_USER);

    world_write(world, "src/deep/er/file", "text");
    const char *before = project_state(world, ".");
    expect_status(
        RUN(world,
            .shell = "echo x >src/deep/er/file; mv src/m.c src/deep/er; chmod 0 src/deep/er src/deep; chmod 644 src"),
        0);
    expect_clean(UNDO(world), NULL);
    expect_state(world, ".", before);
}

Test(later, no_planted_link_is_written_through)
{
    static const char *const plants[] = {
        "mv src old; ln -s @out@ src",
        "rm src/m.c; ln -s @out@/m.c src/m.c",
        "mv src old; ln -s .git/hooks src",
    };

    for (size_t i = 0; i < ARRAY_LEN(plants); i++) {
        struct world *world = project_new(VARIANT_PLAIN);

        world_write(world, "@out@/m.c", "outside");
        expect_status(RUN(world, .shell = "echo x >src/m.c"), 0);
        const char *id = project_newest(world), *outside = world_tree(world, "@out@", TREE_EXACT);

        expect_status(RUN(world, .options = ARGS("--allow-delete", "src"), .shell = plants[i]), 0);
        struct run *run = UNDO(world, id, "--force");
        expect_tree(world, "@out@", TREE_EXACT, outside);
        expect_file(run, ".git/hooks/m.c", NULL);
        expect_status(run, i == 1 ? 0 : 1);
        if (i == 1)
            expect_file(run, "src/m.c", "m\n");
    }
}

Test(later, a_hard_link_from_outside_is_not_written_through)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_status(RUN(world, .shell = "echo x >notes.md"), 0);
    run_setup(world, "ln notes.md @out@/other");
    struct run *run = UNDO(world, "--force");
    expect_file(run, "notes.md", "z\ny\n");
    expect_file(run, "@out@/other", "x\n");
}

/* The first run writes a harmless file and the second removes it. By the time that is undone, its name is a hook's. */
Test(later, undo_installs_no_hook_or_config)
{
    static const struct {
        const char *path, *becomes;
    } rows[] = {
        { "tools/pre-commit", "git config core.hooksPath tools" },
        { "repo/hooks/pre-commit", "git init -q --bare repo" },
        { "repo/config", "mkdir -p repo/objects repo/refs; echo 'ref: refs/heads/main' >repo/HEAD" },
        { "settings/direnv", "ln -s settings/direnv .envrc" },
    };

    for (size_t i = 0; i < 2 * ARRAY_LEN(rows); i++) {
        struct world *world = project_new(VARIANT_PLAIN);
        bool is_control = i >= ARRAY_LEN(rows);

        world_mark(world, "@path@", "%s", rows[i % ARRAY_LEN(rows)].path);
        expect_clean(RUN(world, .shell = "mkdir -p $(dirname @path@); echo planted >@path@; chmod +x @path@"), "");
        expect_clean(RUN(world, .shell = "rm @path@"), "");
        if (!is_control)
            run_setup(world, rows[i].becomes);
        struct run *run = UNDO(world, "--force");
        expect_file(run, "@path@", is_control ? "planted\n" : NULL);
        expect_status(run, is_control ? 0 : 1);
        if (!is_control)
            expect_err_has(run, "is a protected path");
    }
}

Test(later, what_comes_back_is_the_users_and_hidden_as_before)
{
    struct world *world = project_new(VARIANT_PLAIN);

    world_write(world, ".env", "TOKEN=hidden-text\n");
    expect_status(
        RUN(world, .options = ARGS("--allow-write", ".env", "--allow-delete", "."), .shell = "rm .env notes.md"), 0);
    expect_file(UNDO(world), ".env", "TOKEN=hidden-text\n");
    struct run *run = RUN(world, .shell = "cat a .env; rm notes.md");
    expect_out(run, "a\nedit\n");
    expect_file(run, "notes.md", "z\ny\n");
}
