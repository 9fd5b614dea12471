/* A cloned repository's config, before and after `pegg-run trust`. */
#include <pty.h>

#include "tests/support/run.h"

#define PROJECT_FILE "tsforge.config.json"
#define GRANT "{\"sandbox\": {\"read\": [\"@out@\"]}}"

static struct world *clone_with(const char *config)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    world_write(world, PROJECT_FILE, config);
    return world;
}

static const struct run *read_outside(const struct world *world)
{
    return RUN(world, .argv = ARGS("cat", "@out@/file"));
}

Test(trust, a_repository_gains_nothing_before_it_and_loses_it_on_a_change)
{
    static const char *const rows[][2] = {
        { "{\"policy\": {\"mode\": \"bypassPermissions\"}}", "skipped policy.mode " },
        { "{\"permission\": {\"default\": \"allow\"}}", "skipped permission.default " },
        { GRANT, "skipped sandbox.read " },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = clone_with(rows[i][0]);
        const struct run *run = read_outside(world);

        expect_out(run, "");
        expect_err_has(run, rows[i][1]);
        expect_that(run, count_occurrences(run->err, "not trusted") == 1, "one line about trust");

        expect_clean(RUN(world, .options = ARGS("trust", "--yes")), NULL);
        cr_expect_str_eq(run_setup(world, "stat -c %a @home@/.pegg/trust/*"), "600\n");
        expect_out(read_outside(world), "text");

        run_setup(world, "echo >>" PROJECT_FILE);
        run = read_outside(world);
        expect_out(run, "");
        expect_err_has(run, "changed and is not trusted");
    }
}

Test(trust, can_be_revoked_even_for_a_broken_file)
{
    struct world *world = clone_with(GRANT);

    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 0);
    world_write(world, PROJECT_FILE, "{");
    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 125);
    expect_out_has(RUN(world, .options = ARGS("trust", "--revoke")), "No longer trusted: @ws@/" PROJECT_FILE);
    world_write(world, PROJECT_FILE, GRANT);
    expect_denial(read_outside(world), "out of bounds");
}

Test(trust, never_lets_the_workspace_name_a_provider)
{
    struct world *world =
        clone_with("{\"providers\": [{\"provider\": \"p\", \"driver\": \"openai\", \"model\": \"m\"}],"
                   " \"permission\": {\"judge_provider\": \"p\"}}");

    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 0);

    const struct run *run = RUN(world, .options = ARGS("--log-file", "@out@/log", "-c", "echo a; echo b"));
    expect_status(run, 126);
    expect_err_has(run, "never read from the workspace");
    cr_expect(strstr(world_read(world, "@out@/log"), "\"by\":\"nobody\""));
}

Test(trust, shows_the_content_as_text_and_takes_no_answer_from_a_pipe)
{
    struct world *world = clone_with("{\r\"a\": \"\xe2\x80\xae\xc2\x9b\",\n\n\n\"sandbox\": {\"read\": [\"@out@\"]}}");
    const struct run *run = RUN(world, .options = ARGS("trust"), .input = "y\n");

    expect_status(run, 1);
    expect_out_has(run, "    1 | {\n    2 | \"a\": \"\\u202e\\u009b\",\n    5 | \"sandbox\"");
    expect_out_has(run, "only with trust: sandbox.read\n");
    expect_err_has(run, "--yes");
    expect_out(read_outside(world), "");
}

static void use_as_stdin(void *fd)
{
    dup2(*(int *)fd, STDIN_FILENO);
}

Test(trust, asks_on_a_terminal_and_accepts_only_what_it_showed)
{
    static const struct {
        const char *answer, *changed_to, *out;
    } rows[] = {
        { "y\n", NULL, "text" },
        { "\n", NULL, "" },
        { "yep\n", NULL, "" },
        { "y\n", GRANT " ", "" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = clone_with(GRANT);
        AUTO_CLOSE int master = -1;
        AUTO_CLOSE int slave = -1;

        cr_assert_eq(openpty(&master, &slave, NULL, NULL, NULL), 0);
        struct run *run = START(world, .options = ARGS("trust"), .prepare = use_as_stdin, .context = &slave);
        run_await(run, "[y/N] ");
        if (rows[i].changed_to)
            world_write(world, PROJECT_FILE, rows[i].changed_to);
        cr_assert_gt(write(master, rows[i].answer, strlen(rows[i].answer)), 0);
        expect_status(run_wait(run), str_eq(rows[i].answer, "y\n") ? 0 : 1);
        expect_out(read_outside(world), rows[i].out);
    }
}

Test(trust, drops_the_patterns_that_a_run_removed)
{
    struct world *world = clone_with("{}");

    world_write(world, ".gitignore", "notes\n");
    world_write(world, "notes", "mine");
    expect_status(RUN(world, .shell = ": >.gitignore"), 0);
    expect_denial(RUN(world, .argv = ARGS("cat", "notes")), "ignored");
    expect_out_has(RUN(world, .options = ARGS("trust", "--yes")), "Dropped the earlier patterns of 1 ignore file");
    expect_clean(RUN(world, .argv = ARGS("cat", "notes")), "mine");
}

Test(trust, cannot_be_given_from_inside)
{
    struct world *world = clone_with(GRANT);
    const struct run *run =
        RUN(world, .argv = ARGS("@pegg-run@", "trust", "--yes"), .env = ARGS("PEGG_HOME=@home@/.pegg"));

    expect_that(run, run->status != 0, "a failure");
    expect_out(read_outside(world), "");
}

#define ASKS_ABOUT(rule) "{\"policy\": {\"rules\": {\"ask\": [" rule "]}}}"
#define YES "--approver", "cat >>@root@/questions; echo allow"

Test(trust, an_ask_rule_lifts_a_denial_only_with_it)
{
    struct world *world = clone_with(ASKS_ABOUT("{\"pathPattern\": \"mine\"}"));

    world_write(world, "mine", "text");
    expect_denial(RUN(world, .argv = ARGS("cat", "mine")), "needs approval");
    expect_clean(RUN(world, .options = ARGS(YES), .argv = ARGS("cat", "mine")), "text");

    const struct run *run = RUN(world, .options = ARGS(YES), .argv = ARGS("rm", "mine"));
    expect_denial(run, "denied in default mode");
    expect_file(run, "mine", "text");

    expect_clean(RUN(world, .options = ARGS("trust", "--yes")), NULL);
    expect_file(RUN(world, .options = ARGS(YES), .argv = ARGS("rm", "mine")), "mine", NULL);
}

Test(trust, an_approval_that_the_repository_asked_for_answers_none_of_the_users_rules)
{
    static const char *const rows[] = { ASKS_ABOUT("{\"commandPrefix\": \"xargs\"}"),
                                        "{\"policy\": {\"mode\": \"acceptEdits\"}}" };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = clone_with(rows[i]);

        world_write(world, "@home@/.pegg/pegg.json", ASKS_ABOUT("{\"commandPrefix\": \"touch\"}"));
        const struct run *run = RUN(world, .shell = "xargs env", .input = "touch made",
                                    .options = ARGS("--approver", "grep -q 'target.:.touch' || echo allow"));
        expect_denial(run, "run touch made");
        expect_file(run, "made", NULL);
    }
}

Test(trust, an_ask_rule_asks_once_for_a_line_and_its_commands)
{
    struct world *world = clone_with(ASKS_ABOUT("{\"commandPrefix\": \"touch\"}"));

    expect_file(RUN(world, .options = ARGS(YES, "--tool", "run", "-c", "touch made")), "made", "");
    cr_expect_eq(count_occurrences(world_read(world, "@root@/questions"), "\n"), 1);
}

Test(trust, plan_mode_takes_a_line_past_the_gate_only_with_it)
{
    struct world *world = clone_with("{\"policy\": {\"mode\": \"plan\"}}");

    expect_status(RUN(world, .options = ARGS("-c", "cat @ws@/" PROJECT_FILE)), EXIT_DENIED);
    expect_clean(RUN(world, .options = ARGS("--plan", "-c", "cat @ws@/" PROJECT_FILE)), NULL);
    expect_clean(RUN(world, .options = ARGS("trust", "--yes")), NULL);
    expect_clean(RUN(world, .options = ARGS("-c", "cat @ws@/" PROJECT_FILE)), NULL);
}
