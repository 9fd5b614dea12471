/* Config files as Pegg, tsforge and people write them. */
#include "tests/support/run.h"

#define PEGG_FILE "@home@/.pegg/pegg.json"
#define OWN_FILE "@home@/.pegg/pegg-run.json"
#define CHECK(world, ...) RUN(world, .options = ARGS("check", __VA_ARGS__))

static void write_rules(const struct world *world, const char *rules)
{
    world_write(world, PEGG_FILE,
                test_keep(xformat("{\"mcpServers\": {\"files\": {}}, \"policy\": {\"rules\": {%s}}}", rules)));
}

Test(shared_files, peggs_defaults_do_not_lift_the_sandbox)
{
    static const char *const tools[] = { "webfetch", "task", "todo", "askuserquestion" };

    FOR_EACH_WORLD(world) {
        world_write(world, "@out@/file", "text");
        world_write(
            world, PEGG_FILE,
            "{\"providers\": [{\"provider\": \"opencode-zen\", \"api_key\": \"\"}], \"permission\": {\"rules\": "
            "{\"webfetch\": \"allow\", \"task\": \"allow\", \"todo*\": \"allow\", \"askuserquestion\": \"allow\", "
            "\"my_*\": \"allow\"}}}");
        for (size_t i = 0; i < ARRAY_LEN(tools); i++) {
            const struct run *run = RUN(world, .options = ARGS("--tool", tools[i]), .argv = ARGS("cat", "@out@/file"));

            expect_denial(run, "out of bounds");
            expect_out(run, "");
            expect_err_lacks(run, "lifted");
        }
        const struct run *run = RUN(world, .options = ARGS("--tool", "my_tool"), .argv = ARGS("cat", "@out@/file"));

        expect_out(run, "text");
        expect_err_has(run, "lifted: permission.rules.my_* in ~/.pegg/pegg.json");
    }
}

Test(shared_files, the_own_file_is_read_after_peggs)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, PEGG_FILE,
                "{\"policy\": {\"mode\": \"plan\", \"rules\": {\"deny\": [{\"pathPattern\": \"a\"}]}},"
                " \"profiles\": {\"p\": [\"--plan\"], \"q\": [\"--plan\"]}}");
    expect_status(CHECK(world, "write_file", "b"), 1);
    world_write(world, OWN_FILE, "{\"policy\": {\"mode\": \"default\"}, \"profiles\": {\"p\": []}}");
    expect_status(CHECK(world, "write_file", "b"), 0);
    expect_status(CHECK(world, "write_file", "a"), 1);
    expect_status(CHECK(world, "--profile", "p", "write_file", "b"), 0);
    expect_status(CHECK(world, "--profile", "q", "write_file", "b"), 1);
}

Test(shared_files, the_own_file_is_closed_to_runs_wherever_it_lies)
{
    FOR_EACH_WORLD(world) {
        world_write(world, OWN_FILE, "{}");
        const struct run *run =
            RUN(world, .options = ARGS("--allow-write", "@home@"), .shell = "cat " OWN_FILE "; echo x >" OWN_FILE);

        expect_out(run, "");
        expect_file(run, OWN_FILE, "{}");
        run_setup(world, "mv " OWN_FILE " kept.json && ln -s @ws@/kept.json " OWN_FILE);
        run = RUN(world, .shell = "echo x >kept.json; echo x >other.json");
        expect_file(run, "kept.json", "{}");
        expect_file(run, "other.json", "x\n");
    }
}

Test(shared_files, tsforges_own_kinds_load_and_match_nothing)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "tsforge.config.json",
                "{\"policy\": {\"rules\": {\"deny\": [{\"kind\": \"vcs_read\"}, {\"kind\": \"vcs_write\"}, {\"kind\": "
                "\"spawn_agent\"},"
                " {\"kind\": \"integration_read\"}, {\"kind\": \"integration_write\"}, {\"pathPattern\": \"a\"}]}}}");
    expect_clean(RUN(world, .shell = "echo x >b; cat b"), "x\n");
    expect_status(CHECK(world, "unknown", "a socket"), 2);
    expect_out_has(CHECK(world, "read_file", "a"), "config:deny[5]");
    expect_err_has(CHECK(world, "read_file", "b"), "deny[1]: only tsforge's own tools have that kind");
}

Test(shared_files, names_of_tools_and_servers_take_globs)
{
    static const struct {
        const char *fields, *denied, *allowed;
    } rows[] = {
        { "\"toolName\": \"mcp__files__write*\"", "mcp__files__write_file", "mcp__files__read_file" },
        { "\"toolName\": \"mcp__files__w*\"", "mcp__files__w/x", "mcp__files__x/w" },
        { "\"toolName\": \"*_file\"", "mcp__files__write_file", "mcp__files__list" },
        { "\"toolName\": \"mcp__files__{edit,mov?}\"", "mcp__files__move", "mcp__files__moves" },
        { "\"mcpServer\": \"fi*\", \"toolName\": \"write*\"", "mcp__files__write_file", "mcp__files__rewrite" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        write_rules(world, test_keep(xformat("\"deny\": [{%s}]", rows[i].fields)));
        expect_out_has(CHECK(world, "mcp_tool", rows[i].denied), "config:deny[0]");
        expect_status(CHECK(world, "mcp_tool", rows[i].allowed), 0);
    }
    world_write(world, PEGG_FILE,
                "{\"mcpServers\": {\"f\": {}}, \"permission\": {\"rules\": {\"mcp__f__read_key\": \"ask\","
                " \"mcp__f__{read,list}*\": \"allow\", \"mcp__*\": \"ask\", \"mcp__f__*_all\": \"ask\"}}}");
    expect_status(CHECK(world, "mcp_tool", "mcp__f__write"), 2);
    expect_status(CHECK(world, "mcp_tool", "mcp__f__read_file"), 0);
    expect_status(CHECK(world, "mcp_tool", "mcp__f__read_key"), 2);
    expect_status(CHECK(world, "mcp_tool", "mcp__f__list_all"), 2);
}

Test(shared_files, a_deny_pattern_follows_a_link_at_its_start_and_an_allow_pattern_does_not)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "data/a", "text");
    world_symlink(world, "@home@/data", "@ws@/data");
    write_rules(world, "\"allow\": [{\"pathPattern\": \"~/data/**\"}]");
    expect_clean(RUN(world, .argv = ARGS("cat", "data/a")), "text");
    expect_status(CHECK(world, "delete_file", "data/a"), 1);
    write_rules(world, "\"deny\": [{\"pathPattern\": \"~/data/**\"}]");
    expect_denial(RUN(world, .argv = ARGS("cat", "data/a")), "data/a");
    write_rules(world, "\"deny\": [{\"pathPattern\": \"@home@/data/\"}]");
    expect_denial(RUN(world, .argv = ARGS("cat", "data/a")), "data/a");
}

Test(shared_files, a_rule_that_is_likely_a_slip_is_named)
{
    static const char *const rows[][2] = {
        { "\"commandPrefix\": \"git push:*\"", "* matches only itself" },
        { "\"commandPattern\": \"\\bgit\"", "has a backspace" },
        { "\"pathPattern\": \"$HOME/a\"", "has a variable" },
        { "\"pathPattern\": \"${HOME}/a\"", "has a variable" },
        { "\"pathPattern\": \"src\\\\keys\"", "has a backslash" },
        { "\"pathPattern\": \"a \"", "ends with a space" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        write_rules(world, test_keep(xformat("\"deny\": [{%s}]", rows[i][0])));
        expect_err_has(CHECK(world, "read_file", "b"), rows[i][1]);
    }
}

Test(shared_files, every_file_may_have_comments_and_trailing_commas)
{
    static const char *const files[] = { PEGG_FILE, OWN_FILE, "tsforge.config.json", ".mcp.json" };
    static const char text[] =
        "\xef\xbb\xbf// it's \"mine\r\n{ /* one,\r\n two */ \"mcpServers\": {},\r\n"
        "\"policy\": {\"rules\": {\"deny\": [{\"pathPattern\": \"a//**/b\",}, // last\r\n],},},} // end";

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        world_write(world, files[i], text);
        expect_file(RUN(world, .options = ARGS("mcp", "files"), .argv = ARGS("touch", "started")), "started", "");
        expect_status(CHECK(world, "read_file", "a/x/b"), !str_eq(files[i], ".mcp.json"));
    }
}

Test(shared_files, trust_shows_where_a_comment_ends)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "tsforge.config.json", "{// note\r\"sandbox\": {\"read\": [\"/srv\"]}\n}");
    expect_out_has(RUN(world, .options = ARGS("trust", "--yes")), "| {// note\n    2 | \"sandbox\"");
}
