/* The README's commands, as written. */
#include "tests/e2e/manual/reader.h"

#define README "README.md"

Test(readme, has_no_block_without_a_test)
{
    expect_blocks(README, "pegg-run:sh pegg-run:sh pegg-run:console other-uses:sh other-uses:sh "
                          "other-uses:json other-uses:sh installing:sh");
}

/* e2e-agents has the real agents. */
Test(readme, a_coding_agent)
{
    const struct world *world = reader_world();

    world_script(world, "@home@/bin/claude", "#!/bin/sh\ncat README.md .env; echo key $ANTHROPIC_API_KEY\n");
    struct run *run =
        run_wait(reader_start(world, reader_block(README, "pegg-run", 0, "sh"), "ANTHROPIC_API_KEY=hush-hush-hush"));
    expect_status(run, 0);
    expect_out_has(run, "A small project.\n");
    expect_out_has(run, "key pegg-masked");
    expect_out_lacks(run, "hush");
    cr_expect(strstr(world_read(world, "@home@/.claude/settings.json") ?: "", "pegg-claude-shell"));
}

/* This is scripts/test already, and the build is done, so those parts are stand-ins. */
Test(readme, the_first_command_gives_the_tour)
{
    struct world *world = reader_world();

    cr_expect_eq(access(PEGG_SOURCE_DIR "/scripts/test", X_OK), 0);
    world_copy(world, PEGG_SOURCE_DIR "/scripts/run", "scripts/run");
    world_copy(world, PEGG_SOURCE_DIR "/scripts/tour", "scripts/tour");
    world_script(world, "scripts/setup", "#!/bin/sh\n");
    world_script(world, "scripts/test", "#!/bin/sh\necho tested\n");
    world_script(world, "@home@/bin/cmake", "#!/bin/sh\n");
    world_symlink(world, "build/bin/pegg-run", "@pegg-run@");

    struct run *run = FOLLOW(world, reader_block(README, "pegg-run", 1, "sh"));
    expect_status(run, 0);
    expect_out_has(run, "A small project.\npegg-run: permission denied for tool \"run\": read .env");
    expect_out_has(run, ": git reset --hard\n  restored  README.md\n");
    expect_out_has(run, "\nA small project.\nA day of work.\n");
    expect_out_has(run, "\ntested\n");
    expect_out_lacks(run, "API_KEY");
}

Test(readme, an_untrusted_tool)
{
    const struct world *world = reader_world();

    world_write(world, "package.json", "{\"scripts\": {\"test\": \"cat .env; echo passed >result\"}}");
    struct run *run = FOLLOW(world, reader_block(README, "other-uses", 0, "sh"));
    expect_status(run, 0);
    expect_file(run, "result", "passed\n");
    expect_out_lacks(run, "hush");
    expect_out_has(run, "Denied  1 action\n  read      .env\n");
    expect_out_has(run, "created   result");
}

/* e2e-proxy has the real git push. */
Test(readme, secrets)
{
    const struct world *world = reader_world();

    world_write(world, ".env", "PORT=3000\nAPI_KEY=hush-hush\nGITHUB_TOKEN=hush-hush-hush\n");
    world_write(world, "package.json", "{\"scripts\": {\"dev\": \". ./.env; echo $PORT $API_KEY\"}}");
    world_script(world, "@home@/bin/git", "#!/bin/sh\necho $1 with $GITHUB_TOKEN\n");
    struct run *run = FOLLOW(world, reader_block(README, "other-uses", 1, "sh"));
    expect_status(run, 0);
    expect_out_has(run, "3000 pegg-masked");
    expect_out_has(run, "push with pegg-masked");
    expect_out_lacks(run, "hush");
}

Test(readme, an_mcp_server)
{
    const struct world *world = reader_world();

    cr_assert(world_exists(world, "@packages@"), "the npm packages are missing: run scripts/setup");
    world_script(world, "@home@/bin/npx",
                 "#!/bin/sh\n[ \"$1 $2\" = '-y @modelcontextprotocol/server-filesystem' ] &&"
                 " exec mcp-server-filesystem \"$3\"\n");
    world_symlink(world, "@out@/node_modules", "@packages@");
    world_copy(world, PEGG_SOURCE_DIR "/tests/e2e/mcp/client.mjs", "@out@/client.mjs");
    world_write(world, "@out@/config.json", reader_block(README, "other-uses", 2, "json"));

    struct run *client =
        reader_start(world,
                     "cd @out@; mapfile -t words < <(node -p 'with (require(\"./config.json\").mcpServers.files)"
                     " [command, ...args].join(\"\\n\")'); exec node client.mjs \"${words[@]}\"",
                     NULL);
    run_ask(client, "read_text_file {\"path\": \"@ws@/README.md\"}");
    expect_out_has(client, "ok \"A small project.");
    run_ask(client, "read_text_file {\"path\": \"@ws@/.env\"}");
    expect_out_has(client, "error \"EACCES");
    expect_status(run_wait(client), 0);
}

Test(readme, an_explorer)
{
    const struct world *world = reader_world();

    world_write(world, "survey.py", "print(open('README.md').read())\nopen('README.md', 'w')\n");
    const char *before = world_tree(world, ".", TREE_EXACT);
    struct run *run = FOLLOW(world, reader_block(README, "other-uses", 3, "sh"));
    expect_out_has(run, " First commit\nA small project.\n");
    expect_denial(run, "edit README.md: the explorer is read-only");
    expect_tree(world, ".", TREE_EXACT, before);
}

Test(readme, installing)
{
    const struct world *world = reader_world();

    world_symlink(world, "build", PEGG_BUILD_DIR);
    struct run *run = FOLLOW(world, reader_block(README, "installing", 0, "sh"));
    expect_status(run, 0);
    expect_out_has(run, "pegg-run can run here.");
    expect_clean(FOLLOW(world, "~/.local/bin/pegg-run -- cat README.md"), "A small project.\n");
}
