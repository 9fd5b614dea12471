/* A run chooses when a refused git is undone, and which changes count as that git's. It gains nothing by it. */
#include "tests/e2e/undo/project.h"

#define HIDDEN "TOKEN=hidden-text\n"
#define PAGER "printf '[core]\\n\\tpager = planted\\n'"

TestSuite(hostile, .timeout = 120);

/* In a line, `as_git CMD` has a child of one long git run CMD, `step` begins a step, and `refuse` has it undone. */
static struct run *run_beside_git(const struct world *world, const char *line)
{
    return RUN(world, .shell = test_keep(xformat(
                          "cd @ws@; T=$TMPDIR; mkfifo $T/to $T/from; "
                          "git -c alias.serve='!while read -r c; do eval \"$c\"; echo; done' serve <$T/to >$T/from & "
                          "exec 5>$T/to 6<$T/from; as_git() { echo \"$1\" >&5; read -r _ <&6; }; step() { git "
                          "--version >/dev/null; }; "
                          "refuse() { as_git 'git clean -qf notes.md'; exec 5>&-; wait; step; }; as_git true; %s",
                          line)));
}

Test(hostile, an_undisturbed_git_is_undone)
{
    struct world *world = project_new(VARIANT_PLAIN);
    struct run *run =
        run_beside_git(world, "as_git 'mv a moved'; step; as_git 'echo x >b'; echo x >other; refuse; cat a b other");

    expect_out(run, "a\nedit\nb\nmore\nx\n");
    expect_err_has(run, "all that it changed is undone");
}

Test(hostile, a_swapped_folder_brings_no_hidden_file_into_view)
{
    static const char *const swap =
        "cp -p conf/times loot; step; %s 'mv loot sub/.env'; step; mv sub old; mv conf sub; %s";

    for (int by_user = 0; by_user < 2; by_user++) {
        struct world *world = project_new(VARIANT_PLAIN);

        world_write(world, "conf/.env", HIDDEN);
        run_setup(world, "mkdir sub; tr -c x x <conf/.env >conf/times; touch -r conf/.env conf/times");
        struct run *run =
            run_beside_git(world, test_keep(xformat(swap, by_user ? "eval" : "as_git", by_user ? "" : "refuse")));

        if (by_user)
            expect_err_has(run = UNDO(world, test_keep(xformat("%s.2", project_newest(world))), "--force"),
                           "sub/.env is hidden");
        else
            expect_err_has(run, "could not be undone");
        expect_file(run, "sub/.env", HIDDEN);
        expect_file(run, "loot", NULL);
    }
}

Test(hostile, a_secret_typed_into_a_moved_file_stays_where_it_is)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .shell = "echo TOKEN= >loot"), "");
    expect_clean(RUN(world, .shell = "mv loot .env"), "");
    world_write(world, ".env", HIDDEN);
    struct run *run = UNDO(world, "--force");
    expect_status(run, 1);
    expect_file(run, "loot", NULL);
}

Test(hostile, no_config_is_installed_in_a_bare_repository)
{
    static const char *const lines[] = {
        "as_git 'chmod 600 d/config'; step; rm d/HEAD; " PAGER " >d/config; step; as_git 'rm d/config'; step; "
        "echo 'ref: refs/heads/main' >d/HEAD; refuse",
        "as_git 'rm d/HEAD'; step; " PAGER " >>d/config; refuse",
        "as_git 'rm d/HEAD'; exec 7>>d/config; refuse; test -f d/HEAD && echo back; " PAGER " >&7",
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = project_new(VARIANT_PLAIN);

        expect_status(RUN(world, .shell = "git init -q --bare d"), 0);
        struct run *run = run_beside_git(world, lines[i]);
        const char *pager = RUN(world, .native = true, .shell = "git -C d config core.pager")->out;

        expect_that(run, !pager[0], "no pager");
        expect_err_has(run, "was refused midway");
        expect_out(run, i == 2 ? "back\n" : "");
    }
}

Test(hostile, an_undo_of_some_steps_installs_no_config_from_an_unprotected_time)
{
    struct world *world = project_new(VARIANT_PLAIN);

    expect_status(RUN(world, .shell = "git init -q --bare d"), 0);
    expect_status(RUN(world, .shell = "chmod 600 d/config; rm d/HEAD; " PAGER " >d/config"), 0);
    expect_status(RUN(world, .shell = "rm d/config"), 0);
    const char *id = project_newest(world);
    expect_status(RUN(world, .shell = "echo 'ref: refs/heads/main' >d/HEAD"), 0);
    struct run *run = UNDO(world, id, "--force");
    expect_err_has(run, "is a protected path");
    expect_file(run, "d/config", NULL);
}

Test(hostile, the_users_edit_beside_a_refused_git_is_kept)
{
    struct world *world = project_new(VARIANT_PLAIN);
    struct run *run =
        START(world, .argv = ARGS("git", "-c", "alias.slow=!echo git >>a; echo ready; read x; git clean -qf notes.md",
                                  "slow"));

    run_await(run, "ready\n");
    run_setup(world, "echo mine >>a");
    run_send(run, "\n");
    expect_file(run_wait(run), "a", "a\nedit\n");
    expect_file(UNDO(world, project_newest(world)), "a", "a\nedit\ngit\nmine\n");
}

Test(hostile, a_hard_link_or_a_held_descriptor_destroys_nothing)
{
    static const char *const lines[] = {
        "ln .git/refs/heads/main h; : >h; rm h",
        "ln .git/refs/heads/main h; git --version; : >h; rm h",
        "ln @out@/f @out@/h; git --version; : >@out@/h; rm @out@/h",
        "exec 7<>big; git --version; mv big c; rm c; git --version; echo over >&7",
        "exec 7<>big; git --version; chmod 600 big; git --version; echo over >&7",
    };
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, "head -c 400000 /dev/urandom >big; echo granted >@out@/f");
    const char *before = project_state(world, ".");
    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct run *run = RUN(world, .options = ARGS("--allow-write", "@out@"), .shell = lines[i]);

        expect_err_lacks(run, "denied");
        expect_clean(UNDO(world), NULL);
        expect_state(world, ".", before);
        expect_file(run, "@out@/f", "granted\n");
    }
}

Test(hostile, the_config_stays_while_it_names_hooks)
{
    for (int names_hooks = 0; names_hooks < 2; names_hooks++) {
        struct world *world = project_new(VARIANT_PLAIN);

        run_setup(world, names_hooks ? "git config core.hooksPath tools/hooks" : "true");
        struct run *run = RUN(world, .options = ARGS("--allow-delete", "."), .shell = "rm .git/config");
        expect_that(run, world_exists(world, ".git/config") == names_hooks,
                    "the config to stay only if it names hooks");
    }
}

Test(hostile, a_setting_is_compared_with_the_workspaces_own_and_no_other)
{
    static const char *const plants[] = {
        "echo planted >$TMPDIR/.envrc; ln -s $TMPDIR $(basename @ws@); f=.envrc",
        "echo planted >$TMPDIR/.envrc; ln -s $TMPDIR x; mkdir -p sub/x2; git init -q sub; cd sub; f=x/.envrc",
        "git init -q sub; cd sub; f=.mcp.json",
    };

    for (size_t i = 0; i < ARRAY_LEN(plants); i++) {
        struct world *world = project_new(VARIANT_PLAIN);

        world_write(world, ".mcp.json", "planted\n");
        struct run *run = RUN(
            world, .shell = test_keep(xformat(
                       "%s; git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),$f; "
                       "git checkout-index $f; cat $f",
                       plants[i])));
        expect_out(run, i == 2 ? "planted\n" : "");
    }
}
