/* `pegg-run setup` on settings as people keep them, and `--remove`. No agent is started. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/support/run.h"

#define SETUP(world, ...) RUN(world, .options = ARGS("setup", __VA_ARGS__))

#define SERVERS                                                                                    \
    "\"mcpServers\": {\"db\": {\"command\": \"npx\", \"args\": [\"-y\", \"db\", \"CANARY-arg\"], " \
    "\"env\": {\"DB_TOKEN\": \"CANARY-value\", \"HOME\": \"/srv/CANARY\"}}, \"bare\": {\"command\": \"./serve\"}}"

static void expect_has(const struct world *world, const char *name, const char *part)
{
    const char *text = world_read(world, name);

    cr_expect(text && strstr(text, world_expand(world, part)), "expected %s in %s:\n%s", part, name, text);
}

/* Changes the first `old` in a file, as a user or an agent would. */
static void change(const struct world *world, const char *name, const char *old, const char *new)
{
    const char *text = world_read(world, name), *at = strstr(text, old);

    cr_assert_not_null(at, "no %s in %s", old, text);
    world_write(world, name, test_keep(xformat("%.*s%s%s", (int)(at - text), text, new, at + strlen(old))));
}

Test(settings, print_changes_nothing_twice_is_once_and_remove_gives_the_same_bytes)
{
    static const struct {
        const char *agent, *file, *text;
        int status; /* 1 where the agent itself cannot read such a file. */
    } rows[] = {
        { "claude", NULL, NULL, 0 },
        { "codex", NULL, NULL, 0 },
        { "gemini", NULL, NULL, 0 },
        { "opencode", NULL, NULL, 0 },
        { "claude", ".claude/settings.json", "", 0 },
        { "claude", ".claude/settings.json", "{}", 0 },
        { "claude", ".claude/settings.json", "{\n  \"env\": {},\n  \"hooks\": {\n    \"PreToolUse\": []\n  }\n}\n", 0 },
        { "claude", ".claude/settings.json",
          "\xef\xbb\xbf{\r\n\t\"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": "
          "\"CANARY\"}]}]}\r\n}",
          0 },
        { "claude", ".claude.json", "{\"a\": \"\\ud83d\", " SERVERS ", \"projects\": {\"/p\": {" SERVERS "}}}", 0 },
        { "gemini", ".gemini/settings.json", "// mine\n{\n    /* a */ " SERVERS " // b\n}\n// end", 0 },
        { "gemini", ".gemini/settings.json", "// only a comment", 0 },
        { "gemini", ".gemini/settings.json", "{\"theme\": \"x\",}", 1 },
        { "opencode", ".config/opencode/opencode.jsonc",
          "{\n  \"mcp\": {\n    \"a\": {\"type\": \"local\", \"command\": [\n      \"npx\", // why\n      \"a\",\n    "
          "],\n"
          "    \"environment\": {\"KEY\": \"CANARY\"}},\n  },\n}\n",
          0 },
        { "codex", ".codex/config.toml",
          "# mine\r\nmodel = 'x'\r\n\r\n[mcp_servers.a] # why\r\ncommand = 'C:\\a' # c\r\nenv_vars = [\"B\"]\r\n"
          "[mcp_servers.a.env]\r\nKEY = \"CANARY\"",
          0 },
        { "codex", ".codex/config.toml",
          "hooks = {}\nmcp_servers.a.command = \"a\"\nmcp_servers.b = { command = \"b\", args = [] }\n", 0 },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        if (rows[i].file)
            world_write(world, test_keep(xformat("@home@/%s", rows[i].file)), rows[i].text);
        const char *before = world_tree(world, "@home@", TREE_CONTENT);

        expect_out_has(SETUP(world, rows[i].agent, "--print"), "Would change");
        expect_tree(world, "@home@", TREE_CONTENT, before);

        const struct run *run = SETUP(world, rows[i].agent);
        expect_status(run, rows[i].status);
        expect_out_has(run, "Changed");
        expect_out_has(run, "stop mistakes only");
        expect_out_lacks(run, "CANARY");

        const char *after = world_tree(world, "@home@", TREE_CONTENT);
        expect_out_has(SETUP(world, rows[i].agent), "set up already");
        expect_tree(world, "@home@", TREE_CONTENT, after);
        expect_clean(SETUP(world, rows[i].agent, "--remove"), NULL);
        expect_tree(world, "@home@", TREE_CONTENT, before);
        expect_out_has(SETUP(world, rows[i].agent, "--remove"), "is not set up");
    }
}

Test(settings, each_agents_variable_moves_them)
{
    static const char *const rows[][3] = {
        { "claude", "CLAUDE_CONFIG_DIR=@out@/a/", "@out@/a/settings.json" },
        { "codex", "CODEX_HOME=@out@/b", "@out@/b/hooks.json" },
        { "gemini", "GEMINI_CLI_HOME=@out@/c", "@out@/c/.gemini/settings.json" },
        { "opencode", "XDG_CONFIG_HOME=@out@/d", "@out@/d/opencode/opencode.json" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/a/.claude.json", "{" SERVERS "}");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        expect_clean(RUN(world, .options = ARGS("setup", rows[i][0]), .env = ARGS(rows[i][1])), NULL);
        expect_has(world, rows[i][2], "pegg-");
    }
    expect_has(world, "@out@/a/.claude.json", "@pegg-run@");
    cr_expect_str_eq(run_setup(world, "ls -A \"$HOME\""), ".pegg\n");
    expect_err_has(RUN(world, .options = ARGS("setup", "codex"), .env = ARGS("CODEX_HOME=here")),
                   "must be an absolute path");
}

Test(settings, a_file_that_cannot_be_edited_stops_all_changes)
{
    static const char *const rows[][2] = {
        { "printf '{\"a\": 1\\n\"b\": 2}' >.claude.json", "~/.claude.json:2:1: bad JSON: expected ',' or '}'" },
        { "echo '{\"a\": 1, \"a\": 2}' >.claude.json", "duplicate key \"a\"" },
        { "echo '[]' >.claude.json", "expected an object" },
        { "printf '\\377\\376{' >.claude.json", "is UTF-16" },
        { "mkfifo .claude.json", "not a regular file" },
        { "echo '{" SERVERS "}' >.claude.json; chmod 444 .claude.json", "~/.claude.json: is read-only" },
        { "mkdir .claude; echo '{\"hooks\": []}' >.claude/settings.json", "expected \"hooks\" to be an object" },
        { "mkdir .claude; ln -s ../gone .claude/settings.json", "leads nowhere" },
        { "ln -s gone .claude", "leads nowhere" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        run_setup(world, test_keep(xformat("cd; %s", rows[i][0])));
        const char *before = world_tree(world, "@home@", TREE_CONTENT);
        const struct run *run = SETUP(world, "claude");

        expect_status(run, 125);
        expect_err_has(run, rows[i][1]);
        expect_tree(world, "@home@", TREE_CONTENT, before);
    }
}

Test(settings, links_and_modes_stay)
{
    struct world *world = world_new(VARIANT_USER);

    world_write(world, "@home@/dotfiles/claude.json", "{}\n");
    world_symlink(world, "@home@/.claude/settings.json", "../dotfiles/claude.json");
    world_write(world, "@home@/.claude.json", "{" SERVERS "}");
    run_setup(world, "cd; chmod 660 dotfiles/claude.json; chmod 600 .claude.json; ln .claude.json dotfiles/state.json");
    const char *before = world_tree(world, "@home@", TREE_CONTENT);

    expect_out_has(SETUP(world, "claude"), "~/.claude/settings.json leads to ~/dotfiles/claude.json");
    expect_has(world, "@home@/dotfiles/claude.json", "PreToolUse");
    expect_has(world, "@home@/dotfiles/state.json", "@pegg-run@");
    cr_expect_str_eq(run_setup(world, "cd; stat -c %a dotfiles/* .claude/*"), "660\n600\n777\n");
    expect_clean(SETUP(world, "claude", "--remove"), NULL);
    expect_tree(world, "@home@", TREE_CONTENT, before);
}

Test(settings, only_the_users_own_stdio_servers_are_wrapped)
{
    static const char others[] =
        "\"web\": {\"type\": \"http\", \"url\": \"http://localhost/\"}, "
        "\"mine\": {\"command\": \"pegg-run\", \"args\": [\"mcp\", \"mine\", \"--\", \"x\"]}, "
        "\"box\": {\"command\": \"docker\", \"args\": [\"run\"]}, \"odd\": {\"command\": \"x\", \"args\": 1}";
    struct world *world = world_new(VARIANT_PLAIN);
    const char *before = test_keep(xformat(
        "{\"mcpServers\": {%s, \"-a b\": {\"command\": \"x\", \"env\": {\"K\": \"1\", \"HOME\": \"/h\"}}}}", others));

    world_write(world, "@home@/.claude.json", before);
    world_write(world, ".mcp.json", "{" SERVERS "}");
    const struct run *run = SETUP(world, "claude");

    expect_out_has(run, "\"box\" is left as it is");
    expect_out_has(run, "\"odd\" is not sandboxed");
    expect_out_has(run, ".mcp.json");
    expect_file(run, ".mcp.json", "{" SERVERS "}");
    expect_has(world, "@home@/.claude.json", others);
    expect_has(world, "@home@/.claude.json",
               "{\"command\": \"@pegg-run@\", \"env\": {\"K\": \"1\", \"HOME\": \"@home@\"}, "
               "\"args\": [\"mcp\", \"--env\", \"K\", \"--env\", \"HOME=/h\", \"_a_b\", \"--\", \"x\"]}");
    expect_file(SETUP(world, "claude", "--remove"), "@home@/.claude.json", before);
}

Test(settings, later_edits_are_taken_up_and_outlast_remove)
{
    const char *name = "@home@/.gemini/settings.json";
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, name, "{\"mcpServers\": {\"a\": {\"command\": \"a\", \"env\": {}}}}");
    expect_clean(SETUP(world, "gemini"), NULL);
    change(world, name, "\"env\": {}", "\"env\": {\"KEY\": \"1\"}");
    change(world, name, "\"mcpServers\": {", "\"mcpServers\": {\"b\": {\"command\": \"b\"}, ");
    change(world, name, "\"hooks\": [{", "\"hooks\": [{\"command\": \"mine\"}, {");
    const struct run *run = SETUP(world, "gemini");

    expect_out_has(run, "pass KEY to the MCP server \"a\"");
    expect_out_has(run, "wrap the MCP server \"b\"");
    expect_clean(SETUP(world, "gemini", "--remove"), NULL);
    expect_has(world, name,
               "{\"mcpServers\": {\"b\": {\"command\": \"b\"}, \"a\": {\"command\": \"a\", \"env\": {\"KEY\": "
               "\"1\"}}}, \"hooks\": {\"BeforeTool\": [{");
    expect_has(world, name, "\"hooks\": [{\"command\": \"mine\"}]}]}}");
}

Test(settings, codex_goes_on_trusting_a_hook_that_moves_up)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(SETUP(world, "codex"), NULL);
    expect_has(world, "@home@/.codex/config.toml",
               "[hooks.state.\"@home@/.codex/hooks.json:pre_tool_use:0:0\"]\ntrusted_hash = \"sha256:");
    change(world, "@home@/.codex/hooks.json", "\n    ]",
           ",\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"mine\"}]}\n    ]");
    run_setup(world, "printf '\\n[hooks.state.\"%s:pre_tool_use:1:0\"]\\ntrusted_hash = \"mine\"\\n' "
                     "~/.codex/hooks.json >>~/.codex/config.toml");
    expect_clean(SETUP(world, "codex", "--remove"), NULL);
    expect_has(world, "@home@/.codex/config.toml",
               "[hooks.state.\"@home@/.codex/hooks.json:pre_tool_use:0:0\"]\ntrusted_hash = \"mine\"\n");
    cr_expect_eq(count_occurrences(world_read(world, "@home@/.codex/config.toml"), "hooks.state"), 1);
}

Test(settings, what_an_earlier_setup_left_behind_is_mended)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.codex/config.toml",
                "[mcp_servers.a]\ncommand = '/gone/pegg-run'\nargs = ['mcp', 'a']\n");
    expect_out_has(SETUP(world, "codex"), "start the MCP server \"a\" with @pegg-run@");
    run_setup(world, "rm ~/.codex/hooks.json");
    expect_file(SETUP(world, "codex", "--remove"), "@home@/.codex/config.toml",
                "[mcp_servers.a]\ncommand = \"@pegg-run@\"\nargs = ['mcp', 'a']\n");
}

/* The test is the agent: it holds the lock, and saves while setup waits for it. */
Test(settings, what_claude_writes_meanwhile_is_kept)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_BUF struct buf large = { 0 };

    buf_add_str(&large, "{" SERVERS ", \"history\": [");
    for (int i = 0; i < 100000; i++)
        buf_add_str(&large, "{\"display\": \"some words\"}, ");
    buf_add_str(&large, "{}]}");
    world_write(world, "@home@/.claude.json", "{" SERVERS "}");
    world_folder(world, "@home@/.claude.json.lock");
    struct run *run = START(world, .options = ARGS("setup", "claude"));

    run_await_err(run, "waiting for");
    world_write(world, "@home@/.claude.json", large.data);
    rmdir(world_path(world, "@home@/.claude.json.lock"));
    expect_status(run_wait(run), 0);
    expect_has(world, "@home@/.claude.json", "@pegg-run@");
    expect_clean(SETUP(world, "claude", "--remove"), NULL);
    cr_expect(str_eq(world_read(world, "@home@/.claude.json"), large.data));
}

static void limit_file_size(void *context)
{
    (void)context;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, 4096 });
}

Test(settings, a_write_that_fails_takes_back_the_others)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.claude.json", test_keep(xformat("{" SERVERS "}%5000s", "")));
    const char *before = world_tree(world, "@home@", TREE_CONTENT);
    const struct run *run = RUN(world, .options = ARGS("setup", "claude"), .prepare = limit_file_size);

    expect_status(run, 125);
    expect_err_has(run, "~/.claude.json: cannot change it: File too large");
    expect_tree(world, "@home@", TREE_CONTENT, before);
}

Test(settings, a_run_cannot_set_up_or_remove)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(SETUP(world, "claude"), NULL);
    const char *before = world_read(world, "@home@/.claude/settings.json");
    const struct run *run = RUN(world, .options = ARGS("--allow-write", "@home@/.claude"),
                                .argv = ARGS("@pegg-run@", "setup", "claude", "--remove"));

    expect_status(run, 126);
    expect_err_has(run, "outside the sandbox");
    expect_file(run, "@home@/.claude/settings.json", before);
}

Test(settings, a_record_of_a_newer_version_is_not_guessed_at)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(SETUP(world, "gemini"), NULL);
    run_setup(world, "sed -i '1s/setup 1/setup 2/' ~/.pegg/setup/gemini-*");
    expect_err_has(SETUP(world, "gemini", "--remove"), "a newer pegg-run");
    run_setup(world, "rm ~/.pegg/setup/gemini-*");
    expect_clean(SETUP(world, "gemini", "--remove"), NULL);
    cr_expect_null(strstr(world_read(world, "@home@/.gemini/settings.json"), "pegg-run"));
}
