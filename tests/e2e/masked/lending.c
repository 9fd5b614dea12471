/* Where a lent value comes from, what the run sees of it, and the mistakes that stop the run. */
#include "tests/support/dotenv_project.h"

#define VALUE "ghp_canary0123456789012345678901234567"
#define LEND ARGS("--credential", "API_TOKEN@localhost")

static void expect_stopped(struct run *run, const char *cause)
{
    expect_status(run, 125);
    expect_err_has(run, cause);
    expect_err_lacks(run, "canary");
    expect_out(run, "");
}

Test(lending, the_variable_and_the_masked_file_have_one_placeholder)
{
    const char *line = "echo $API_TOKEN; . ./.env; echo $API_TOKEN; echo $ALIAS";
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), true);
    struct run *run = RUN(world, .options = LEND, .shell = line);
    int length = (int)strcspn(run->out, "\n");

    cr_expect(str_starts(run->out, "ghp_pegg-masked-"), "%s", run_describe(run));
    expect_out(run, test_keep(xformat("%.*s\n%.*s\n\n", length, run->out, length, run->out)));
    run = RUN(world, .options = LEND, .shell = line, .env = ARGS("API_TOKEN=from-canary", "ALIAS=<from-canary>"));
    length = (int)strcspn(run->out, "\n");
    cr_expect(str_starts(run->out, "pegg-masked-"), "%s", run_describe(run));
    expect_out(run, test_keep(xformat("%.*s\n%.*s\n<%.*s>\n", length, run->out, length, run->out, length, run->out)));
}

Test(lending, a_bad_option_stops_the_run)
{
    static const struct {
        const char *option, *cause;
    } rows[] = {
        { "API_TOKEN", "expected a variable's name and a host" },
        { "API_TOKEN@", "expected a variable's name and a host" },
        { "API_TOKEN=canary@localhost", "expected a variable's name and a host" },
        { "API_TOKEN@https://localhost", "is a URL" },
        { "API_TOKEN@localhost:0", "has a bad port" },
        { "API_TOKEN@localhost,", "is not a host" },
        { "API_TOKEN@*", "is not a host" },
        { "API_TOKEN@127.0.0.0/8", "is a block of addresses" },
        { VALUE "@localhost", "cannot lend a secret, only a variable's name" },
        { "MISSING@localhost", "cannot lend MISSING: it is not set in the environment or in the workspace's .env" },
        { "SIGNING_KEY@localhost", "loaders read its value in .env in different ways" },
        { "EMPTY@localhost", "its value is empty" },
        { "PORT@localhost", "its value must be 8 to 16384 bytes long" },
        { "BROKEN@localhost", "its value has a line end" },
        { "INNER@localhost", "its value is a placeholder" },
    };
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_stopped(RUN(world, .options = ARGS("--credential", rows[i].option), .shell = "echo ran",
                           .env = ARGS("EMPTY=", "BROKEN=canary\r\nX: 1", "INNER=pegg-masked")),
                       rows[i].cause);
}

Test(lending, a_run_that_would_have_the_value_anyway_does_not_start)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "GH=" VALUE "\nAPI_TOKEN=${GH}\n");
    expect_clean(RUN(world, .options = LEND, .shell = "echo ran"), "ran\n");
    expect_stopped(RUN(world, .options = LEND, .shell = "echo " VALUE), "the command holds its value");
    expect_stopped(RUN(world, .options = ARGS("--credential=API_TOKEN@localhost", "-c", "echo " VALUE)),
                   "the command holds its value");
    expect_stopped(RUN(world, .options = ARGS("--credential=API_TOKEN@localhost", "--env=API_TOKEN"), .shell = "env"),
                   "--env API_TOKEN or sandbox.env gives it");
    expect_stopped(RUN(world, .options = ARGS("--credential=API_TOKEN@localhost", "--env=A=" VALUE), .shell = "env"),
                   "--env A or sandbox.env gives it");
    expect_stopped(RUN(world, .options = ARGS("--credential=API_TOKEN@localhost", "--allow-read=.env"), .shell = "env"),
                   "which this run can read whole");
}

Test(lending, another_files_key_does_not_turn_into_the_lent_one)
{
    const char *line = "lent=$API_TOKEN; . ./$0; test $API_TOKEN = $lent && echo lent || echo $API_TOKEN";
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "API_TOKEN=old\nGH=" VALUE "\nAPI_TOKEN=${GH}\n");
    world_write(world, ".env.local", "API_TOKEN='" VALUE "'\n");
    world_write(world, ".env.test", "# There is room here for a long placeholder.\nAPI_TOKEN=" VALUE "-for-tests\n");
    world_write(world, ".env.ci", "GH=another\nAPI_TOKEN=${GH}\n");
    struct run *run = RUN(world, .options = LEND, .argv = ARGS("sh", "-c", line, ".env"));
    expect_out(run, "lent\n");
    expect_err_lacks(run, "not this one");
    run = RUN(world, .options = LEND, .argv = ARGS("sh", "-c", line, ".env.test"));
    expect_out(run, "ghp_pegg-masked\n");
    expect_err_has(run, "the API_TOKEN that is lent is the one in .env, not this one");
    expect_out(RUN(world, .options = LEND, .argv = ARGS("sh", "-c", line, ".env.ci")), "pegg-masked\n");
    run_setup(world, "cp .env.test .env.local");
    expect_stopped(RUN(world, .options = LEND, .shell = "echo ran"), ".env and .env.local give it different values");
    expect_clean(RUN(world, .options = LEND, .shell = "echo ran", .env = ARGS("API_TOKEN=" VALUE)), "ran\n");
}

Test(lending, the_value_is_read_through_no_link)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/.env", "API_TOKEN=" VALUE "\n");
    world_symlink(world, ".env", "@out@/.env");
    expect_stopped(RUN(world, .options = LEND, .shell = "echo ran"), ".env is a link");
    run_setup(world, "rm .env; ln @out@/.env .env");
    expect_stopped(RUN(world, .options = LEND, .shell = "echo ran"), ".env is a link");
    run_setup(world, "rm @out@/.env");
    expect_clean(RUN(world, .options = LEND, .shell = "echo ran"), "ran\n");
}

Test(lending, only_a_trusted_config_can_lend)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);

    world_write(world, "tsforge.config.json", "{\"sandbox\":{\"credentials\":[\"API_TOKEN@localhost\"]}}");
    struct run *run = RUN(world, .shell = "echo \"<$API_TOKEN>\"");
    expect_out(run, "<>\n");
    expect_err_has(run, "sandbox.credentials");
    run = RUN(world, .options = ARGS("trust", "--yes"));
    expect_out_has(run, "API_TOKEN@localhost");
    expect_out_has(RUN(world, .shell = "echo \"<$API_TOKEN>\""), "<ghp_pegg-masked-");
}

Test(lending, the_ledger_leaves_out_a_value_that_a_run_found_elsewhere)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "notes", "plain-canary\n");
    struct run *run = RUN(world, .options = ARGS("--credential=API_TOKEN@localhost", "--log-file=@out@/log"),
                          .shell = "/bin/echo $(cat notes)", .env = ARGS("API_TOKEN=plain-canary"));
    expect_clean(run, "plain-canary\n");
    cr_expect(strstr(world_read(world, "@out@/log"), "echo [redacted]"));
    cr_expect_null(strstr(world_read(world, "@out@/log"), "canary"));
}

Test(lending, a_server_borrows_as_a_run_does)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("mcp", "--credential=API_TOKEN@localhost", "server"),
                          .shell = "echo $API_TOKEN >seen", .env = ARGS("API_TOKEN=" VALUE));

    expect_err_lacks(run, "withheld");
    cr_expect(str_starts(world_read(world, "seen") ?: "", "ghp_pegg-masked-"), "%s", run_describe(run));
}

/* The supervisor and the proxy have the value in memory. */
Test(lending, the_run_cannot_look_into_pegg_runs_processes)
{
    const char *line = "echo ready; read pids; for pid in $pids $$; do for part in mem environ maps fd/0; do "
                       "(exec 3</proc/$pid/$part) 2>/dev/null && echo $part; done; done </dev/null";
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .options = LEND, .shell = line, .env = ARGS("API_TOKEN=" VALUE));

    run_await(run, "ready\n");
    world_mark(world, "@pid@", "%d", run->pid);
    const char *pids = run_setup(world, "echo @pid@ $(pgrep -P @pid@)");
    cr_expect_eq(count_occurrences(pids, " "), 3, "%s", pids);
    run_send(run, pids);
    /* Its own process is the control. */
    expect_out(run_wait(run), "ready\nmem\nenviron\nmaps\nfd/0\n");
}
