/* What a server starts with: its environment and its workspace. */
#include "tests/support/run.h"

Test(surroundings, the_environment_is_minimal_and_what_was_withheld_is_named_once)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"mcpServers\": {\"s\": {\"command\": \"sh\", \"args\": [\"-c\", \"env >seen\"],"
                " \"env\": {\"OWN_TOKEN\": \"${GIVEN}\"}}}}");
    struct run *run = RUN(world, .options = ARGS("mcp", "s"), .env = ARGS("GIVEN=a", "GITHUB_TOKEN=hush", "COLOUR=b"));
    const char *seen = world_read(world, "seen");

    expect_that(run, seen && strstr(seen, "OWN_TOKEN=a\n") && !strstr(seen, "hush") && !strstr(seen, "COLOUR"),
                "only the entry's variable in\n%s", seen ?: "");
    expect_that(run, count_occurrences(run->err, "GITHUB_TOKEN") == 1, "the token to be named once");
}

Test(surroundings, the_home_folder_is_no_workspace)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *server = ARGS("mcp", "s", "--", "sh", "-c", "cat notes >&2");

    world_write(world, "notes", "the project's");
    world_write(world, "@home@/notes", "hush");
    expect_err(RUN(world, .options = server), "the project's");

    struct run *run = RUN(world, .options = server, .folder = "@home@");
    expect_that(run, count_occurrences(run->err, "no workspace") == 1, "one line to say so");
    expect_denial(run, "read @home@/notes: out of bounds");
    expect_err_lacks(run, "hush");
}
