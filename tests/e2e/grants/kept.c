/* `pegg-run grants`. */
#include <glob.h>

#include "tests/support/run.h"

#define GRANTS(world, ...) RUN(world, .options = ARGS("grants", __VA_ARGS__))
#define LIST(world) RUN(world, .options = ARGS("grants"))

static struct world *project(unsigned variant)
{
    struct world *world = world_new(variant);

    world_folder(world, ".git");
    world_write(world, ".gitignore", "notes\n");
    world_write(world, "sub/notes", "canary\n");
    world_write(world, "@out@/file", "outside\n");
    return world;
}

static const char *stored_file(const struct world *world)
{
    glob_t found;

    cr_assert(glob(world_path(world, "@home@/.pegg/grants/????????????????"), 0, NULL, &found) == 0);
    const char *path = test_keep(xstrdup(found.gl_pathv[0]));
    globfree(&found);
    return path;
}

Test(kept, grants_are_added_listed_used_and_removed)
{
    struct world *world = project(VARIANT_USER);

    expect_clean(LIST(world), "No grants are kept for this workspace.\n");
    expect_denial(RUN(world, .shell = "cat sub/notes"), "read sub/notes");
    cr_expect_not(world_exists(world, "@home@/.pegg/grants"));
    expect_clean(
        RUN(world, .folder = "sub",
            .options = ARGS("grants", "add", "--allow-read", "notes", "--allow-write=@out@/file", "--env", "A=1",
                            "--env", "NPM_TOKEN", "--allow-read", "./notes", "--allow-command", "./run x")),
        NULL);
    expect_clean(GRANTS(world, "add", "--env", "A=2"), "Kept --env A=...\n");
    expect_clean(LIST(world), "--allow-write @out@/file\n--env NPM_TOKEN\n--allow-read @ws@/sub/notes\n"
                              "--allow-command './sub/run x'\n--env A=...\n");
    expect_clean(RUN(world, .env = ARGS("NPM_TOKEN=t"), .shell = "cat sub/notes @out@/file; echo $A $NPM_TOKEN"),
                 "canary\noutside\n2 t\n");
    expect_clean(RUN(world, .options = ARGS("--env", "A=3"), .shell = "echo $A"), "3\n");
    expect_status(RUN(world, .options = ARGS("check", "read_file", "sub/notes")), 0);

    expect_status(GRANTS(world, "remove", "--env", "A", "--allow-read", "other"), 1);
    expect_clean(GRANTS(world, "remove", "--env", "A", "--allow-read", "sub/notes"),
                 "Dropped --allow-read @ws@/sub/notes\nDropped --env A=...\n");
    expect_status(RUN(world, .options = ARGS("check", "read_file", "sub/notes")), 1);
    expect_out_has(GRANTS(world, "remove"), "Dropped --allow-write @out@/file\n");
    expect_denial(RUN(world, .shell = "cat @out@/file"), "out of bounds");
}

Test(kept, a_credential_and_an_http_rule_are_kept)
{
    struct world *world = project(VARIANT_USER);
    const char *const *env = ARGS("TOKEN=canary-7Qx2Lm9Z");

    expect_clean(RUN(world, .env = env,
                     .options = ARGS("grants", "add", "--credential", "TOKEN@localhost,127.0.0.2:8443", "--allow-http",
                                     "GET localhost/v1/**")),
                 NULL);
    expect_clean(LIST(world), "--credential TOKEN@localhost,127.0.0.2:8443\n--allow-http 'GET localhost/v1/**'\n");
    cr_expect_null(strstr(world_read(world, stored_file(world)), "canary"));
    expect_out_has(RUN(world, .env = env, .shell = "echo $TOKEN"), "pegg-masked");
    expect_status(RUN(world, .options = ARGS("check", "network", "GET localhost/v1/a")), 0);
    expect_status(RUN(world, .options = ARGS("check", "network", "PUT localhost/v1/a")), 1);
    expect_err_has(RUN(world, .shell = "true"), "TOKEN");

    expect_err_has(GRANTS(world, "add", "--credential", "TOKEN"), "a variable's name and a host");
    expect_err_has(GRANTS(world, "add", "--allow-http", "GET localhost"), "METHOD HOST[:PORT]/PATH");
    expect_status(GRANTS(world, "remove", "--credential", "TOKEN@localhost,127.0.0.2:8443", "--allow-http",
                         "GET localhost/v1/**"),
                  0);
    expect_clean(RUN(world, .env = env, .shell = "echo $TOKEN"), "\n");
}

Test(kept, only_this_workspaces_ordinary_runs_get_them)
{
    const char *const *const others[] = {
        ARGS("--agent", "explorer"), ARGS("--agent", "planner"), ARGS("--plan"),       ARGS("--policy-mode", "plan"),
        ARGS("--profile", "plans"),  ARGS("--workspace", "sub"), ARGS("mcp", "server")
    };
    struct world *world = project(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg-run.json", "{\"profiles\":{\"plans\":{\"policy\":{\"mode\":\"plan\"}}}}");
    expect_status(GRANTS(world, "add", "--allow-read", "@out@"), 0);
    expect_clean(RUN(world, .argv = ARGS("cat", "@out@/file")), "outside\n");
    for (size_t i = 0; i < ARRAY_LEN(others); i++)
        expect_denial(RUN(world, .options = others[i], .argv = ARGS("cat", "@out@/file")), "out of bounds");
}

Test(kept, hosts_limit_the_network_whatever_an_untrusted_config_says)
{
    struct world *world = project(VARIANT_PLAIN);

    expect_status(RUN(world, .options = ARGS("check", "network", "127.0.0.1:2")), 0);
    expect_out_has(GRANTS(world, "add", "--allow-host", "127.0.0.1:1"), "now reach only the hosts that are listed");
    world_write(world, "tsforge.config.json", "{\"policy\":{\"mode\":\"plan\"}}");
    expect_status(RUN(world, .options = ARGS("check", "network", "127.0.0.1:1")), 0);
    expect_status(RUN(world, .options = ARGS("check", "network", "127.0.0.1:2")), 1);
}

Test(kept, an_untrusted_plan_mode_drops_none)
{
    struct world *world = project(VARIANT_PLAIN);

    expect_status(GRANTS(world, "add", "--allow-read", "@out@"), 0);
    expect_status(RUN(world, .options = ARGS("check", "--plan", "read_file", "@out@/file")), 2);
    world_write(world, "tsforge.config.json", "{\"policy\":{\"mode\":\"plan\"}}");
    expect_status(RUN(world, .options = ARGS("check", "read_file", "@out@/file")), 0);
}

Test(kept, neither_a_nested_workspace_nor_plan_mode_lifts_the_list_of_hosts)
{
    struct world *world = project(VARIANT_PLAIN);
    const char *const *listed = ARGS("check", "network", "127.0.0.1:1");
    const char *const *other = ARGS("check", "network", "127.0.0.1:2");

    expect_status(GRANTS(world, "add", "--allow-host", "127.0.0.1:1", "--allow-read", "@out@"), 0);
    expect_clean(RUN(world, .shell = "git init -q sub/new"), "");
    expect_status(RUN(world, .folder = "sub/new", .options = listed), 0);
    expect_status(RUN(world, .folder = "sub/new", .options = other), 1);
    expect_status(RUN(world, .folder = "sub/new", .options = ARGS("check", "read_file", "@out@/file")), 2);
    expect_status(RUN(world, .options = ARGS("check", "--plan", "network", "127.0.0.1:2")), 1);
    expect_status(RUN(world, .options = ARGS("check", "--agent", "explorer", "network", "127.0.0.1:1")), 1);

    expect_status(GRANTS(world, "add", "--workspace", "sub/new", "--allow-host", "127.0.0.1:2"), 0);
    expect_status(RUN(world, .folder = "sub/new", .options = listed), 1);
    expect_status(RUN(world, .folder = "sub/new", .options = other), 0);
}

Test(kept, nor_is_the_list_in_a_trusted_config_lifted)
{
    struct world *world = project(VARIANT_PLAIN);
    const char *const *other = ARGS("check", "network", "127.0.0.1:2");

    world_folder(world, "sub/.git");
    world_write(world, "tsforge.config.json", "{\"sandbox\":{\"hosts\":[\"127.0.0.1:1\"]}}");
    expect_status(RUN(world, .folder = "sub", .options = other), 0);
    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 0);
    expect_status(RUN(world, .folder = "sub", .options = other), 1);
    expect_status(RUN(world, .folder = "sub", .options = ARGS("check", "network", "127.0.0.1:1")), 0);
}

Test(kept, a_run_in_another_workspace_cannot_redirect_one)
{
    struct world *world = project(VARIANT_PLAIN);

    world_folder(world, "sub/.git");
    world_write(world, "shared/file", "shared\n");
    expect_status(GRANTS(world, "add", "--workspace", "sub", "--allow-read", "shared"), 0);
    expect_clean(RUN(world, .folder = "sub", .shell = "cat ../shared/file"), "shared\n");
    expect_clean(RUN(world, .shell = "mv shared old && ln -s @out@ shared"), "");
    const struct run *run = RUN(world, .folder = "sub", .shell = "cat ../shared/file");

    expect_status(run, 125);
    expect_err_has(run, "@ws@/shared is a symbolic link, which a kept grant does not follow");
    expect_status(GRANTS(world, "remove", "--workspace", "sub", "--allow-read", "shared"), 0);
    expect_err_has(GRANTS(world, "add", "--workspace", "sub", "--allow-read", "shared"),
                   "if you mean @out@, keep that");
}

Test(kept, what_cannot_be_kept_is_refused_and_no_value_is_shown)
{
    const struct {
        const char *const *words;
        const char *error;
    } rows[] = {
        { ARGS("grants", "add"), "usage:" },
        { ARGS("grants", "--env", "A=canary"), "usage:" },
        { ARGS("grants", "add", "A=canary"), "usage:" },
        { ARGS("grants", "add", "--env", "A", "canary"), "usage:" },
        { ARGS("grants", "remove", "canary"), "usage:" },
        { ARGS("grants", "add", "--env", "=canary"), "expected NAME or NAME=VALUE" },
        { ARGS("grants", "remove", "--env", "B=canary"), "--env B=... is not kept" },
        { ARGS("grants", "add", "--no-undo"), "--no-undo is not an option of `grants`" },
        { ARGS("grants", "add", "--allow-read", "sub", "--allow-read", "*.csv"), "names nothing" },
        { ARGS("grants", "add", "--allow-read", "link"), "is a symbolic link in the workspace" },
        { ARGS("grants", "add", "--allow-host", "a b"), "--allow-host: " },
    };
    struct world *world = project(VARIANT_PLAIN);

    world_symlink(world, "link", "@out@");
    expect_status(GRANTS(world, "add", "--env", "MY_TOKEN=plain-canary", "--allow-read", "data"), 0);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const struct run *run = RUN(world, .options = rows[i].words);

        expect_that(run, run->status != 0, "a failure");
        expect_err_has(run, rows[i].error);
        expect_err_lacks(run, "canary");
    }
    expect_clean(LIST(world), "--env MY_TOKEN=...\n--allow-read @ws@/data\n");
    expect_clean(RUN(world, .options = ARGS("--log-file", "@out@/log"), .shell = "/bin/echo $MY_TOKEN"),
                 "plain-canary\n");
    cr_expect(strstr(world_read(world, "@out@/log"), "echo [redacted]"));

    world_symlink(world, "data", "@home@");
    expect_err_has(RUN(world, .shell = "true"), "(drop it with: pegg-run grants remove --allow-read @ws@/data)");
    expect_status(GRANTS(world, "remove", "--allow-read", "@ws@/data"), 0);
    expect_clean(RUN(world, .shell = "true"), "");
}

Test(kept, a_run_can_neither_read_nor_change_them)
{
    FOR_EACH_WORLD(world) {
        world_folder(world, ".git");
        expect_status(GRANTS(world, "add", "--env", "A=canary"), 0);
        world_mark(world, "@stored@", "%s", stored_file(world));
        const struct run *run =
            RUN(world, .options = ARGS("--allow-write", "@home@", "--allow-write", "@stored@", "--env", "A="),
                .shell = "cat @stored@; rm @stored@; echo >@stored@; @pegg-run@ grants add --allow-read /; echo $?; "
                         "PEGG_HOME=$TMPDIR PEGG_SANDBOX= @pegg-run@ grants remove; echo $?");

        expect_out(run, "126\n126\n");
        expect_err_has(run, "type this outside the sandbox");
        expect_clean(LIST(world), "--env A=...\n");
    }
}

Test(kept, writers_at_the_same_time_lose_nothing)
{
    struct world *world = project(VARIANT_PLAIN);

    run_setup(world, "for i in $(seq 12); do @pegg-run@ grants add --env OLD$i; done; for i in $(seq 12); do "
                     "@pegg-run@ grants add --env NEW$i & @pegg-run@ grants remove --env OLD$i & "
                     "{ @pegg-run@ check read_file x || touch failed; } & done; wait");
    const struct run *run = LIST(world);

    expect_that(run, count_occurrences(run->out, "--env NEW") == 12, "12 new variables");
    expect_out_lacks(run, "OLD");
    expect_file(run, "failed", NULL);
}

Test(kept, a_damaged_file_stops_runs_until_it_is_dropped)
{
    static const char *const damages[] = { "truncate -s 0", "truncate -s -1", "truncate -s 40", "truncate -s 2M",
                                           "sed -i s/--allow-host=/--allow-read=/" };
    struct world *world = project(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(damages); i++) {
        expect_status(GRANTS(world, "add", "--allow-host", "localhost"), 0);
        run_setup(world, test_keep(xformat("%s %s", damages[i], stored_file(world))));
        const struct run *run = RUN(world, .shell = "echo ran");

        expect_status(run, 125);
        expect_err_has(run, "kept grants are damaged (drop them all with `pegg-run grants remove`)");
        expect_status(GRANTS(world, "add", "--env", "A"), 125);
        expect_clean(GRANTS(world, "remove"), "Dropped the damaged grants.\n");
        expect_clean(RUN(world, .shell = "echo ran"), "ran\n");
    }
    expect_status(GRANTS(world, "add", "--env", "A"), 0);
    cr_expect(str_starts(world_read(world, stored_file(world)), "pegg-run grants 1\n"));
    world_write(world, stored_file(world), "pegg-run grants 2\nanything");
    expect_err_has(GRANTS(world, "remove"), "a newer pegg-run");
    expect_err_has(RUN(world, .shell = "true"), "a newer pegg-run");
}
