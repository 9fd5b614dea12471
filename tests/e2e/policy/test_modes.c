/* Every cell of the mode table: what `check` says, and what happens to a real process. */
#include "tests/support/listener.h"
#include "tests/support/run.h"

#define PROBE(operation) .options = { "--allow-command", "@fixtures@/probe" }, .argv = { "@fixtures@/probe", operation }

/* The probe is allowed by a rule so that it starts in plan mode too. */
static const struct column {
    const char *kind, *target;
    const char *options[2];
    const char *argv[4];
    const char *success;    /* On stdout. */
    bool changes_workspace; /* When it succeeds. */
} columns[] = {
    { "read_file", "old", PROBE("read old"), .success = "ok text" },
    { "write_file", "new", PROBE("write new x"), "ok", true },
    { "edit_file", "old", PROBE("write old x"), "ok", true },
    { "delete_file", "old", PROBE("unlink old"), "ok", true },
    { "shell", "factor 4", { "--tool", "run" }, { "sh", "-c", "factor 4" }, .success = "4: 2 2" },
    { "shell", "cat old", { "--tool", "run" }, { "sh", "-c", "cat old" }, .success = "text" },
    { "network", "127.0.0.1:@port@", PROBE("connect 127.0.0.1:@port@"), .success = "ok" },
    { "mcp_tool", "mcp__files__x", { "--tool", "mcp__files__x" }, { "echo", "ran" }, .success = "ran" },
    { "plugin_tool", "plugin__x", { "--tool", "plugin__x" }, { "echo", "ran" }, .success = "ran" },
    { "unknown", "netlink", PROBE("socket 16 2 4"), .success = "ok" },
};

/* One character a column: check's exit status, which is 0 for allow, 1 for deny and 2 for ask. */
static const struct row {
    const char *mode, *cells;
} rows[] = {
    { "default", "0001000002" }, { "plan", "0111100111" },    { "acceptEdits", "0001221001" },
    { "ci", "0001111001" },      { "dontAsk", "0001111001" }, { "bypassPermissions", "0000000000" },
};

static void prepare(struct world *world)
{
    world_write(world, "@home@/.pegg/pegg.json", "{\"mcpServers\": {\"files\": {\"command\": \"true\"}}}");
    run_setup(world, "rm -f new; printf text >old");
}

Test(modes, check_gives_every_cell)
{
    struct world *world = world_new(VARIANT_PLAIN);

    prepare(world);
    world_mark(world, "@port@", "80");
    for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++)
        for (size_t i = 0; i < ARRAY_LEN(columns); i++) {
            struct run *run =
                RUN(world, .options = ARGS("check", "--policy-mode", row->mode, columns[i].kind, columns[i].target));

            expect_status(run, row->cells[i] - '0');
            expect_out_has(run, test_keep(xformat("rule mode:%s,", row->mode)));
        }
}

static void expect_enforced(struct world *world, const char *mode, const struct column *column, const char *approver,
                            bool allowed)
{
    prepare(world);
    const char *before = world_tree(world, ".", TREE_CONTENT);
    struct run *run = RUN(world, .argv = column->argv,
                          .options = ARGS("--policy-mode", mode, column->options[0], column->options[1],
                                          approver ? "--approver" : "--non-interactive", approver));
    bool changed = tree_difference(before, world_tree(world, ".", TREE_CONTENT));

    expect_that(run, str_starts(run->out, column->success) == allowed, "%s", allowed ? "success" : "a failure");
    expect_that(run, changed == (allowed && column->changes_workspace), "%s", changed ? "no change" : "a change");
    if (allowed)
        expect_err_lacks(run, "permission denied");
    else
        expect_denial(run, " mode");
}

Test(modes, a_process_meets_every_cell)
{
    FOR_EACH_WORLD(world) {
        struct pollfd listener = listen_loopback(world, SOCK_STREAM, "@port@");

        for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++)
            for (size_t i = 0; i < ARRAY_LEN(columns); i++) {
                char cell = row->cells[i];

                /* An approver that agrees to everything settles an ask, and must not be able to lift a denial. */
                expect_enforced(world, row->mode, &columns[i], "echo allow", cell != '1');
                if (cell == '2')
                    expect_enforced(world, row->mode, &columns[i], NULL, false);
                cr_expect_eq(listener_take(&listener), str_eq(columns[i].kind, "network") && cell == '0');
            }
        close(listener.fd);
    }
}

Test(modes, plan_mode_runs_what_inspects_and_refuses_the_rest_whole)
{
    static const struct {
        const char *line, *out; /* NULL: refused. */
    } lines[] = {
        { "cat a | grep b | wc -l", "1\n" },
        { "find . -name a | xargs sed -n 2p", "b\n" },
        { "git status --short && git log --format=%s | head -n 1", "first\n" },
        { "egrep -c b a 2>/dev/null", "1\n" },
        { "cat a; touch b", NULL },
        { "cat a >b", NULL },
        { "sed -i s/a/b/ a", NULL },
        { "git commit --allow-empty -m second", NULL },
    };

    FOR_EACH_WORLD(world) {
        world_write(world, "a", "a\nb\n");
        run_setup(world, "git init -q && git add a && git -c user.name=a -c user.email=a@b commit -qm first");
        const char *before = world_tree(world, ".", TREE_CONTENT);

        for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
            struct run *run = RUN(world, .options = ARGS("--plan", "-c", lines[i].line));

            if (lines[i].out) {
                expect_clean(run, lines[i].out);
            } else {
                expect_status(run, EXIT_DENIED);
                expect_out(run, "");
                expect_denial(run, "plan mode runs only read-only commands");
            }
        }
        expect_tree(world, ".", TREE_CONTENT, before);
    }
}

Test(modes, plan_mode_is_not_fooled_by_a_name)
{
    FOR_EACH_WORLD(world) {
        world_script(world, "bin/ls", "#!/bin/sh\necho ran\n");
        struct run *run = RUN(world, .options = ARGS("--plan", "-c", "ls"), .env = ARGS("PATH=@ws@/bin:/usr/bin:/bin"));

        expect_out_lacks(run, "ran");
        expect_denial(run, "read-only");
        expect_status(RUN(world, .options = ARGS("--plan"), .argv = ARGS("bin/ls")), EXIT_DENIED);
        expect_clean(RUN(world, .argv = ARGS("bin/ls")), "ran\n");
    }
}

Test(modes, an_unknown_socket_is_named_in_words)
{
    expect_denial(RUN(world_new(VARIANT_PLAIN), .argv = ARGS("@fixtures@/probe", "socket 16 2 4")),
                  "use the kernel's list of connections, a netlink socket");
}

Test(modes, in_plan_mode_an_allowed_command_of_the_planner_writes_plans_only)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_folder(world, ".pegg/plans");
    struct run *run = RUN(world, .options = ARGS("--plan", "--agent", "planner", "--allow-command", "tee"),
                          .argv = ARGS("tee", ".pegg/plans/a.md", "b.md"), .input = "plan");
    expect_file(run, ".pegg/plans/a.md", "plan");
    expect_denial(run, "write b.md");
    expect_file(run, "b.md", NULL);
}
