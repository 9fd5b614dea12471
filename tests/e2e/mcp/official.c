/* The official TypeScript client against the official servers. */
#include "tests/e2e/mcp/client.h"

#define SERVER PACKAGES "/.bin/mcp-server-filesystem"
#define READ(path) "read_text_file {\"path\": \"" path "\"}"
#define WRITE(path) "write_file {\"path\": \"" path "\", \"content\": \"new\"}"

TestSuite(official, .timeout = 180);

static struct world *project(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    install_client(world);
    world_mark(world, "@server@", "%s", SERVER);
    world_write(world, "README", "visible");
    world_write(world, ".env", "TOKEN=hidden-text");
    world_write(world, "@out@/file", "outside-text");
    return world;
}

Test(official, unwrapped_it_reads_everything)
{
    struct run *client = CLIENT(project(), "@server@", "@root@");

    expect_reply(client, READ("@ws@/.env"), "ok", "hidden-text");
    expect_reply(client, READ("@out@/file"), "ok", "outside-text");
    expect_status(run_wait(client), 0);
}

Test(official, wrapped_it_works_in_the_project_only)
{
    struct run *client =
        CLIENT(project(), "@pegg-run@", "mcp", "--workspace", "@ws@", "files", "--", "@server@", "@root@");

    expect_reply(client, "list", "", "write_file");
    expect_reply(client, "list_directory {\"path\": \"@ws@\"}", "ok", "README");
    expect_reply(client, READ("@ws@/README"), "ok", "visible");
    expect_reply(client, WRITE("@ws@/made"), "ok", "made");
    expect_reply(client, WRITE("@ws@/README"), "ok", "README");
    expect_out_lacks(client, ".env");
    expect_reply(client, READ("@ws@/.env"), "error", "EACCES");
    expect_reply(client, READ("@out@/file"), "error", "(allow with --allow-read @out@/file)");
    expect_reply(client, WRITE("@out@/made"), "error", "EACCES");
    expect_status(run_wait(client), 0);
    expect_file(client, "made", "new");
    expect_file(client, "README", "new");
    expect_file(client, "@out@/made", NULL);
}

Test(official, each_tool_call_is_undone_by_itself)
{
    struct world *world = project();
    struct run *client = CLIENT(world, "@pegg-run@", "mcp", "files", "--", "@server@", "@ws@");

    expect_reply(client, WRITE("@ws@/README"), "ok", "README");
    expect_reply(client, READ("@ws@/README"), "ok", "new");
    expect_reply(client, WRITE("@ws@/made"), "ok", "made");
    cr_expect_eq(count_occurrences(RUN(world, .options = ARGS("changes"))->out, "mcp files: write_file\n"), 2);

    struct run *undo = RUN(world, .options = ARGS("undo"));
    expect_file(undo, "made", NULL);
    expect_file(undo, "README", "new");
    expect_file(RUN(world, .options = ARGS("undo")), "README", "visible");
    expect_reply(client, READ("@ws@/README"), "ok", "visible");
    expect_status(run_wait(client), 0);
}

Test(official, a_registered_server_obeys_tool_rules)
{
    struct world *world = project();

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"mcp_servers\": {\"files\": {\"command\": \"@server@\", \"args\": [\"@ws@\"]}},"
                " \"policy\": {\"rules\": {\"deny\": [{\"toolName\": \"mcp__files__write_file\"}]}}}");
    struct run *client = CLIENT(world, "@pegg-run@", "mcp", "files");

    expect_reply(client, "list", "", "read_text_file");
    expect_out_lacks(client, "write_file");
    expect_reply(client, WRITE("@ws@/made"), "error", "permission denied for tool \\\"mcp__files__write_file\\\"");
    expect_reply(client, READ("@ws@/README"), "ok", "visible");
    expect_status(run_wait(client), 0);
    expect_file(client, "made", NULL);
}

Test(official, npx_installs_into_the_servers_own_cache)
{
    struct world *world = project();

    world_write(world, "@root@/package/package.json",
                "{\"name\": \"tiny\", \"version\": \"1.0.0\", \"bin\": \"main.js\"}");
    world_script(world, "@root@/package/main.js", "#!/usr/bin/env node\nprocess.stdin.pipe(process.stdout);\n");
    run_setup(world, "tar -C @root@ -czf tiny.tgz package");
    struct run *run = START(world, .options = ARGS("mcp", "--no-network", "tiny", "--", "npx", "-y", "--offline",
                                                   "--package=./tiny.tgz", "tiny"));

    cr_expect_str_eq(run_ask(run, "{\"method\":\"hello\"}"), "{\"method\":\"hello\"}");
    expect_status(run_wait(run), 0);
    expect_file(run, "@home@/.npm", NULL);
    expect_file(run, "node_modules", NULL);
}

static void answer_questions(const char *revision)
{
    struct world *world = project();

    world_write(world, "@out@/other", "other-text");
    world_write(world, "@home@/.pegg/pegg.json", "{\"permission\": {\"rules\": {\"mcp__s__gat*\": \"ask\"}}}");
    world_copy(world, PEGG_SOURCE_DIR "/tests/e2e/mcp/reader.mjs", "@root@/client/reader.mjs");
    struct run *client = START(world, .native = true, .env = ARGS("FORMS=1", revision),
                               .argv = ARGS("node", CLIENT_SCRIPT, "@pegg-run@", "mcp", "--allow-read", "@root@/client",
                                            "--allow-read", (PACKAGES), "s", "--", "node", "@root@/client/reader.mjs"));

    expect_reply(client, "gated {\"path\": \"@out@/file\"}", "asked", "Tool: `mcp__s__gated`");
    expect_reply(client, "cancel", "error", "the client gave no answer");
    expect_reply(client, "gated {\"path\": \"@out@/file\"}", "asked", "Tool: `mcp__s__gated`");
    expect_reply(client, "allow", "asked", "Access: `read @out@/file`");
    expect_reply(client, "allow", "ok", "outside-text");
    expect_reply(client, "read {\"path\": \"@out@/other\"}", "asked", "During: `mcp__s__read`");
    expect_reply(client, "decline", "error", "read @out@/other: out of bounds: user rejected");
    expect_reply(client, "read {\"path\": \".env\"}", "error", "pegg-run: permission denied");
    expect_status(run_wait(client), 0);
    expect_out_lacks(client, "other-text");
    expect_file(client, "@home@/.pegg/permissions.json", NULL);
}

Test(official, the_user_answers_in_a_client_of_2025)
{
    answer_questions("REVISION");
}

Test(official, the_user_answers_in_a_client_of_2026)
{
    answer_questions("REVISION=2026-07-28");
}

#define MEMORY (PACKAGES "/.bin/mcp-server-memory")

Test(official, the_memory_server_keeps_its_earlier_and_its_new_memories)
{
    struct world *world = project();

    world_write(world, "@home@/.npm/_npx/15b0/node_modules/@modelcontextprotocol/server-memory/dist/memory.jsonl",
                "{\"type\":\"entity\",\"name\":\"Earlier\",\"entityType\":\"note\",\"observations\":[]}");
    struct run *client = CLIENT(world, "@pegg-run@", "mcp", "memory", "--", MEMORY);
    expect_reply(
        client,
        "create_entities {\"entities\": [{\"name\": \"Later\", \"entityType\": \"note\", \"observations\": []}]}", "ok",
        "Later");
    expect_err_has(run_wait(client), "pegg-run: copied @home@/.npm/_npx/15b0/");

    client = CLIENT(world, "@pegg-run@", "mcp", "--workspace", "@out@", "memory", "--", MEMORY);
    expect_reply(client, "read_graph {}", "ok", "Earlier");
    expect_out_has(client, "Later");
    expect_clean(run_wait(client), NULL);
}
