/* A git that is refused midway is ended, and the checkout is as it was. */
#include "tests/e2e/undo/project.h"

#define UNDONE "was refused midway, so all that it changed is undone"

TestSuite(refused_git, .timeout = 120);

static struct world *with_settings_on_a_branch(unsigned variant)
{
    struct world *world = project_new(variant);

    run_setup(world, "git switch -qc other; echo x >.envrc; echo {} >.mcp.json; echo 3 >>b; git rm -q src/m.c; "
                     "git add .envrc .mcp.json b; git commit -qm three .envrc .mcp.json b src; git switch -q main; "
                     "git commit -qm staged; git config alias.go switch");
    return world;
}

Test(refused_git, a_switch_or_a_merge_leaves_the_checkout_as_it_was)
{
    static const char *const lines[] = {
        "exec git switch other",        "git go other; true",
        "git merge --no-edit other",    "git reset --hard other",
        "git rebase --autostash other", "git -c checkout.workers=2 -c checkout.thresholdForParallelism=0 checkout other"
    };
    static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_USER | VARIANT_NO_SHIM };

    for (size_t v = 0; v < ARRAY_LEN(variants); v++) {
        struct world *world = with_settings_on_a_branch(variants[v]);
        const char *before = project_state(world, ".");

        for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
            struct run *run = RUN(world, .shell = lines[i]);
            const char *difference = tree_difference(before, project_state(world, "."));

            expect_status(run, 126);
            expect_err_has(run, UNDONE " (allow it all with --allow-write .envrc --allow-write .mcp.json)");
            expect_err_lacks(run, "no copy");
            expect_that(run, !difference, "%s", difference);
        }
        expect_err_has(UNDO(world), "there is nothing to undo");
        struct run *granted = RUN(world, .options = ARGS("--allow-write", ".envrc", "--allow-write", ".mcp.json"),
                                  .argv = ARGS("git", "switch", "-q", "other"));
        expect_clean(granted, "");
        expect_file(granted, ".envrc", "x\n");
    }
}

static struct world *with_tracked_settings(unsigned variant)
{
    struct world *world = with_settings_on_a_branch(variant);

    run_setup(world, "git reset -q --hard; git switch -q other; git switch -qc changed; echo y >.envrc; "
                     "git commit -qam changed; git switch -qc program other; chmod +x .envrc; git commit -qam program; "
                     "git switch -q other");
    return world;
}

Test(refused_git, a_protected_file_that_was_only_touched_is_no_obstacle)
{
    static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_USER | VARIANT_NO_SHIM };
    static const char *const lines[] = { "git reset -q --hard", "git checkout -q -- .", "git restore ." };

    for (size_t v = 0; v < ARRAY_LEN(variants); v++) {
        struct world *world = with_tracked_settings(variants[v]);

        for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
            run_setup(world, "touch -d 2001-01-01 .envrc .mcp.json; rm b");
            struct run *run = RUN(world, .shell = lines[i]);

            expect_clean(run, "");
            expect_file(run, ".envrc", "x\n");
            cr_expect_str_eq(run_setup(world, "git status -s -uno"), "");
        }
    }
}

Test(refused_git, its_removal_and_another_text_or_mode_still_take_an_approval)
{
    static const char *const branches[] = { "main", "changed", "program" };
    struct world *world = with_tracked_settings(VARIANT_PLAIN);
    const char *before = project_state(world, ".");

    world_script(world, "@out@/approve", "#!/bin/sh\necho allow\n");
    for (size_t i = 0; i < ARRAY_LEN(branches); i++) {
        struct run *run = RUN(world, .argv = ARGS("git", "switch", "-q", branches[i]));
        const char *difference = tree_difference(before, project_state(world, "."));

        expect_status(run, 126);
        expect_err_has(run, UNDONE " (allow it all with --allow-write .envrc");
        expect_that(run, !difference, "%s", difference);
    }
    for (size_t i = 0; i < ARRAY_LEN(branches); i++) {
        expect_clean(RUN(world, .options = ARGS("--approver", "@out@/approve"),
                         .argv = ARGS("git", "switch", "-q", branches[i])),
                     "");
        cr_expect_str_eq(run_setup(world, "git status -s -- .envrc .mcp.json; git switch -q other"), "");
    }
}

Test(refused_git, what_the_rest_of_the_run_did_stays)
{
    struct world *world = with_settings_on_a_branch(VARIANT_PLAIN);

    world_script(world, ".git/hooks/post-checkout", "#!/bin/sh\necho the hook ran >&2\n");
    struct run *run = RUN(world, .shell = "echo early >early; git switch -q other; cat src/m.c; echo late >late");

    expect_status(run, 126);
    expect_out(run, "m\n");
    expect_err_lacks(run, "the hook ran");
    expect_file(run, "early", "early\n");
    expect_file(run, "late", "late\n");
    run = UNDO(world);
    expect_file(run, "early", NULL);
    expect_file(run, "late", NULL);
    expect_file(run, "src/m.c", "m\n");
}

Test(refused_git, a_worktree_that_cannot_all_be_removed_still_works)
{
    static const struct {
        const char *setup, *grants;
    } rows[] = {
        { "echo x >wt/mine", "(allow it all with --allow-delete wt/mine)" },
        { "echo S=1 >wt/.env", "(allow it all with --allow-delete wt/.env)" },
        { "touch wt/1 wt/2 wt/3 wt/src/4", "(allow it all with --allow-delete wt)" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = project_new(i ? VARIANT_USER : VARIANT_PLAIN);

        run_setup(world, test_keep(xformat("git worktree add -q wt; echo edit >>wt/b; %s", rows[i].setup)));
        const char *before = project_state(world, "wt");
        struct run *run = RUN(world, .argv = ARGS("git", "worktree", "remove", "--force", "wt"));

        expect_status(run, 126);
        expect_err_has(run, rows[i].grants);
        expect_state(world, "wt", before);
        run = RUN(world, .options = ARGS("--allow-delete", "wt", "--allow-delete", "wt/.env"),
                  .argv = ARGS("git", "worktree", "remove", "--force", "wt"));
        expect_status(run, 0);
        expect_file(run, "wt", NULL);
        expect_clean(UNDO(world), NULL);
        expect_state(world, "wt", before);
    }
}

Test(refused_git, a_clean_that_meets_the_users_file_is_undone_when_it_exits)
{
    struct world *world = project_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .shell = "echo x >made; git clean -fq; cat made");

    expect_status(run, 126);
    expect_err_has(run, UNDONE " (allow it all with --allow-delete notes.md)");
    expect_out(run, "x\n");
}
