/* Well-known MCP servers, from the entries that their READMEs give, as `pegg-run setup` leaves those. */
#include "tests/e2e/lived/node.h"
#include "tests/e2e/mcp/client.h"
#include "tests/support/canaries.h"
#include "tests/support/namespace.h"

#define REGISTRY "exec node " LIVED_SOURCE "/installed_registry.mjs " HEAVY_PACKAGES " " PACKAGES
#define SETTINGS "@home@/.gemini/settings.json"
#define ENTITY(name) \
    "create_entities {\"entities\": [{\"name\": \"" name "\", \"entityType\": \"note\", \"observations\": []}]}"

/* Starts the client as an agent would, with the words of the entry in its settings and `$1` after the first. */
static const char start_entry[] =
    "IFS='\n'; set -- $(node -p 'const { command, args } = require(process.argv[1]).mcpServers.it;"
    " [command, args[0], process.argv[2], ...args.slice(1)].join(\"\\n\")' " SETTINGS " \" $1\" | sed 's/^ //');"
    " exec node " CLIENT_SCRIPT " \"$@\"";

struct scene {
    struct world *world;
    struct run *network;
};

static struct scene with_entry(const char *arguments)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_mark(world, "@lived@", "%s", PEGG_SOURCE_DIR "/build/lived");
    cr_assert_eq(access(world_path(world, HEAVY_PACKAGES "/@playwright/mcp"), F_OK), 0, "run scripts/setup lived");
    install_client(world);
    world_write(world, "@home@/.npmrc", "registry=http://127.0.0.1:4873/\naudit=false\n");
    world_write(world, SETTINGS, TEXT("{\"mcpServers\": {\"it\": {\"command\": \"npx\", \"args\": [%s]}}}", arguments));
    return (struct scene){ world, namespace_start(world, "nameserver 127.0.0.1\n", "", REGISTRY) };
}

static void set_up(const struct scene *scene)
{
    expect_status(RUN(scene->world, .options = ARGS("setup", "gemini")), 0);
}

/* Debian's Chromium stands where Playwright looks for Chrome. */
static void enter(void *context)
{
    const struct scene *scene = context;
    const char *opt = world_path(scene->world, "@root@/opt");

    namespace_enter(scene->network);
    if (access(opt, F_OK) == 0)
        namespace_cover(opt, "/opt");
}

static struct run *connect_client(struct scene *scene, const char *grant)
{
    return START(scene->world, .native = true, .prepare = enter, .context = scene, .env = ARGS(PATH_WITH_NEW_NODE),
                 .seconds = 600, .argv = ARGS("sh", "-c", start_entry, "sh", grant));
}

static void expect_quiet_end(struct run *client)
{
    expect_clean(run_wait(client), NULL);
}

Test(heavy, mcp_memory)
{
    struct scene scene = with_entry("\"-y\", \"@modelcontextprotocol/server-memory\"");
    struct run *client = connect_client(&scene, "");

    expect_reply(client, ENTITY("Earlier"), "ok", "Earlier");
    expect_quiet_end(client);
    set_up(&scene);
    client = connect_client(&scene, "");
    expect_reply(client, ENTITY("Later"), "ok", "Later");
    expect_that(run_wait(client), count_occurrences(client->err, "pegg-run: ") == 1, "one line, for the copy");
    client = connect_client(&scene, "");
    expect_reply(client, "read_graph {}", "ok", "Earlier");
    expect_out_has(client, "Later");
    expect_quiet_end(client);
}

Test(heavy, mcp_sqlite)
{
    struct scene scene =
        with_entry("\"@bytebase/dbhub@latest\", \"--transport\", \"stdio\", \"--dsn\", \"sqlite://@home@/shop.db\"");

    run_setup(scene.world, "sqlite3 @home@/shop.db 'pragma journal_mode = wal; create table items (name)'");
    set_up(&scene);
    expect_denial(run_wait(connect_client(&scene, "")), "--allow-write @home@/shop.db)");
    struct run *client = connect_client(&scene, "--allow-write=@home@/shop.db");
    expect_reply(client, "execute_sql {\"sql\": \"insert into items values ('tea')\"}", "ok", "");
    expect_quiet_end(client);
    cr_expect_str_eq(run_setup(scene.world, "sqlite3 @home@/shop.db 'select * from items'"), "tea\n");
}

Test(heavy, mcp_playwright)
{
    struct scene scene = with_entry("\"@playwright/mcp@latest\"");

    world_symlink(scene.world, "@root@/opt/google/chrome/chrome", "/usr/bin/chromium");
    set_up(&scene);
    struct run *client = connect_client(&scene, "");
    expect_reply(client, "browser_navigate {\"url\": \"http://127.0.0.1:4873/page\"}", "ok", "/page");
    expect_reply(client, "browser_snapshot {}", "ok", "Hello from the page");
    expect_reply(client, "browser_take_screenshot {\"type\": \"png\", \"filename\": \"page.png\"}", "ok", "page.png");
    expect_quiet_end(client);
    cr_expect_eq(access(world_path(scene.world, "page.png"), F_OK), 0);
}
