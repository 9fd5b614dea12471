/* What an agent may delete, and how it is taken back. */
#include "tests/e2e/profiles/agent.h"

Test(deletes, an_agent_deletes_visible_files_and_undo_takes_its_newest_step)
{
    struct world *world = agent_world("");

    expect_denial(RUN(world, .shell = "rm a"), "delete");
    struct run *run = RUN(world, UNDER("codex"), .shell = "rm a; echo x >\"$CODEX_HOME/own\"; git status -s; rm b");
    expect_status(run, 0);
    expect_file(run, "a", NULL);
    expect_out_lacks(RUN(world, .options = ARGS("changes", "--json")), "codex/own\"");

    run = RUN(world, .options = ARGS("undo"));
    expect_file(run, "b", "beta\n");
    expect_file(run, "a", NULL);
    expect_file(RUN(world, .options = ARGS("undo")), "a", "alpha\n");
}

Test(deletes, the_rest_stays)
{
    struct world *world = agent_world("notes\n");
    const struct {
        const char *const *options;
        const char *path;
    } rows[] = {
        { ARGS("--profile", "claude"), ".git/HEAD" },
        { ARGS("--profile", "claude"), "notes" },
        { ARGS("--profile", "claude"), ".envrc" },
        { ARGS("--profile", "claude", "--allow-write", "notes"), "notes" },
        { ARGS("--profile", "claude", "--allow-write", "@out@"), "@out@/file" },
        { ARGS("--profile", "claude", "--no-undo"), "a" },
        { ARGS("--profile", "claude", "--config", "@out@/rules.json"), "a" },
        { ARGS("--profile", "claude", "--agent", "explorer"), "a" },
    };

    world_write(world, "notes", "canary\n");
    world_write(world, ".envrc", "");
    world_write(world, "@out@/rules.json", "{\"policy\":{\"rules\":{\"deny\":[{\"kind\":\"delete_file\"}]}}}");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = rows[i].options, .argv = ARGS("rm", "-f", rows[i].path));

        expect_denial(run, rows[i].path);
        expect_that(run, world_exists(world, rows[i].path), "%s to stay", rows[i].path);
    }
    expect_denial(RUN(world, .options = ARGS("--profile", "claude", "--no-undo"), .argv = ARGS("rm", "a")),
                  "--allow-delete a");
}

Test(deletes, not_when_the_journal_cannot_be_written)
{
    struct world *world = world_new(VARIANT_USER);

    world_write(world, "a", "alpha\n");
    world_folder(world, "@home@/.pegg/undo/v1");
    run_setup(world, "chmod 500 ~/.pegg/undo/v1");
    struct run *run = RUN(world, UNDER("claude"), .shell = "rm a; rm a");
    expect_denial(run, "undo cannot keep");
    expect_file(run, "a", "alpha\n");

    run_setup(world, "chmod 500 ~/.pegg/undo");
    expect_denial(RUN(world, UNDER("claude"), .shell = "rm a"), "--allow-delete");
    expect_file(RUN(world, UNDER("claude", "--allow-delete", "a"), .shell = "rm a"), "a", NULL);
}
