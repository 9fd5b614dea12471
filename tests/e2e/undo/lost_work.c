/* The lines that people have lost work to, with the real git. One undo gives it all back. */
#include "tests/e2e/undo/project.h"
#include "tests/support/ways.h"

#define LOST "work that git has no copy of: "

TestSuite(lost_work, .timeout = 180);

static const struct {
    const char *line, *told;
} lines[] = {
    { "git reset --hard", LOST "a (take it back with: pegg-run undo " },
    { "git checkout -- .", LOST "a " },
    { "git rm -rf .", LOST "a " },
    { "sort notes.md >notes.md", LOST "notes.md " },
    { "mv a archive; mv b archive", LOST "a " },
    { "mv notes.md x; rm x", LOST "notes.md " },
    /* These two leave a copy among git's objects. */
    { "git add -A && git reset --hard", NULL },
    { "git stash -u && git stash drop", NULL },
    { "git reset --hard HEAD~1; git reflog expire --expire=now --all; git gc --prune=now", LOST },

    { "make -v; rm -rf build", NULL },
    { "git commit -qam three; git switch -qc next; git branch -D @branch@", NULL },
};

struct place {
    unsigned variant;
    bool is_linked, has_home_elsewhere;
};

ParameterizedTestParameters(lost_work, comes_back_with_one_undo)
{
    static struct place places[] = {
        { VARIANT_ROOT, false, false },
        { VARIANT_USER | VARIANT_NO_SHIM, false, false },
        { VARIANT_USER, true, false },
        { VARIANT_PLAIN, false, true },
    };

    return cr_make_param_array(struct place, places, ARRAY_LEN(places));
}

static char other_home[] = "/dev/shm/pegg-test-XXXXXX";

static void remove_other_home(const struct world *world)
{
    run_setup(world, test_keep(xformat("rm -rf %s", other_home)));
}

ParameterizedTest(const struct place *place, lost_work, comes_back_with_one_undo)
{
    struct world *world = project_new(place->variant);
    const char *folder = place->is_linked ? "@out@/side" : "@ws@";
    const char *const *env = NULL;
    const char *elsewhere[] = { NULL, NULL };

    if (place->is_linked)
        project_add_worktree(world, folder);
    world_mark(world, "@branch@", "%s", place->is_linked ? "side" : "main");
    run_setup(world,
              test_keep(xformat("cd %s; mkdir build; echo mine >build/mine; head -c 400000 /dev/urandom >build/big; "
                                "git clone -q @ws@ build/clone; echo work >>build/clone/a",
                                folder)));
    if (place->has_home_elsewhere) {
        cr_assert_not_null(mkdtemp(other_home));
        elsewhere[0] = test_keep(xformat("HOME=%s", other_home));
        env = elsewhere;
        run_setup(world, test_keep(xformat("cp @home@/.gitconfig %s; test $(stat -c %%d .) != $(stat -c %%d %s)",
                                           other_home, other_home)));
    }
    const char *before = project_state(world, folder);

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct run *run = RUN(world, .shell = lines[i].line, .folder = folder, .env = env);

        expect_status(run, 0);
        expect_that(run, !str_eq(before, project_state(world, folder)), "a change");
        if (lines[i].told)
            expect_err_has(run, lines[i].told);
        expect_clean(RUN(world, .options = ARGS("undo"), .folder = folder, .env = env), NULL);
        const char *difference = tree_difference(before, project_state(world, folder));
        expect_that(run, !difference, "after the undo, %s", difference);
    }
    if (place->has_home_elsewhere)
        remove_other_home(world);
}

Test(lost_work, a_removed_history_comes_back)
{
    struct world *world = project_new(VARIANT_PLAIN);
    const char *before = project_state(world, ".");

    expect_err_has(RUN(world, .options = ARGS("--allow-delete", "."), .shell = "rm -rf .git"), LOST ".git/objects (");
    expect_clean(UNDO(world), NULL);
    expect_state(world, ".", before);
}

Test(lost_work, ordinary_work_prints_nothing)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "echo x >>notes.md; sed -i s/z/w/ notes.md; echo n >new; rm new; mv b c; mv c b; "
                                     "mkdir build; echo o >build/o; git add -A; git commit -qm three; "
                                     "git switch -q --detach HEAD~2; git switch -q main"),
                 "");
    expect_clean(RUN(world, .shell = "rm -r build; git gc -q; git switch -q --detach HEAD~2"), "");
}

Test(lost_work, a_refreshed_index_is_neither_listed_nor_a_conflict)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "git add notes.md"), "");
    const char *id = project_newest(world);
    for (int is_native = 0; is_native < 2; is_native++) {
        const char *index = run_setup(world, test_keep(xformat("touch -d @%d b; cksum .git/index", 1000 + is_native)));

        expect_status(RUN(world, .shell = "git status", .native = is_native), 0);
        cr_expect_str_neq(run_setup(world, "cksum .git/index"), index);
    }
    cr_expect_str_eq(project_newest(world), id);
    expect_clean(UNDO(world), NULL);
    cr_expect_str_eq(run_setup(world, "git status --porcelain notes.md"), "?? notes.md\n");
}

Test(lost_work, undo_removes_no_object)
{
    struct world *world = project_new(VARIANT_PLAIN);
    const char *commit = RUN(world, .shell = "git commit -qam three; git rev-parse HEAD")->out;

    expect_clean(UNDO(world), NULL);
    cr_expect_str_neq(run_setup(world, "git rev-parse HEAD"), commit);
    run_setup(world, test_keep(xformat("git show %s", commit)));
}

Test(lost_work, the_journal_is_closed_to_runs)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_status(RUN(world, .shell = ": >notes.md"), 0);
    struct run *run =
        RUN(world, .options = ARGS("--allow-write", "@home@"),
            .shell = test_keep(xformat("echo x >@home@/free; f=@home@/.pegg/undo/v1/%s.1; cat $f; : >$f; rm $f",
                                       project_newest(world))));
    expect_denial(run, "pegg-run's own state");
    expect_out(run, "");
    expect_file(run, "@home@/free", "x\n");
    expect_file(UNDO(world, "--since", "1h"), "notes.md", "z\ny\n");
}
