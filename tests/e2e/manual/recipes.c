/* The commands of docs/recipes.md and docs/sessions.md, as written. */
#include <signal.h>

#include "tests/e2e/manual/reader.h"
#include "tests/support/listener.h"

#define RECIPES "docs/recipes.md"

Test(recipes, have_no_block_without_a_test)
{
    expect_blocks(RECIPES, "an-agent-harness:python an-agent-harness:sh ci:sh a-whole-agent-cli:sh ssh-agent:sh");
}

static const struct world *harness_world(void)
{
    const struct world *world = reader_world();

    world_write(world, "@home@/harness/shell_tool.py", reader_block(RECIPES, "an-agent-harness", 0, "python"));
    return world;
}

/* Runs Python text that has the recipe's `tool`. */
static struct run *drive_harness(const struct world *world, const char *text)
{
    world_write(world, "@home@/harness/main.py",
                test_keep(xformat("from shell_tool import *\ntool = ShellTool('.')\n%s", text)));
    return FOLLOW(world, "python3 ~/harness/main.py");
}

Test(recipes, an_agent_harness)
{
    struct run *run = FOLLOW(harness_world(), reader_block(RECIPES, "an-agent-harness", 1, "sh"));

    expect_clean(run, NULL);
    expect_out_has(run, "kept\n");
    expect_out_has(run, "\n 1 ['permission denied for tool \"run\": read @home@/taxes.csv: ");
    expect_out_has(run, "--allow-read @home@/taxes.csv");
}

Test(recipes, the_harness_keeps_its_workspace_whatever_the_model_asks_for)
{
    const struct world *world = harness_world();

    world_write(world, "@home@/other/.pegg/notes", "");
    world_write(world, "@home@/other/file", "hush\n");
    world_folder(world, "it's; here");
    expect_clean(FOLLOW(world, "cd ~/other; pegg-run cat file"), "hush\n");

    struct run *run =
        drive_harness(world, "for line, folder in [('cat file; echo >new', '@home@/other'),\n"
                             "        ('cat other/file', '.; cd ..'), ('--workspace=@home@/other', '.'),\n"
                             "        ('@pegg-run@ --workspace ../other cat ../other/file', '.'),\n"
                             "        ('echo made >new', \"it's; here\")]:\n"
                             "    output, report = tool.run(line, folder)\n"
                             "    print('hush' in output, report['workspace'], report['status'] == 0)\n");
    expect_clean(run, "False @ws@ False\nFalse @ws@ False\nFalse @ws@ False\nFalse @ws@ False\nFalse @ws@ True\n");
    expect_file(run, "@home@/other/new", NULL);
    expect_file(run, "it's; here/new", "made\n");
}

/* The harness has a terminal, on which a plain pegg-run does ask. */
Test(recipes, the_harness_shows_no_prompt_for_the_model_to_answer)
{
    struct run *run = drive_harness(
        harness_world(),
        "import pty\n"
        "pid, terminal = pty.fork()\n"
        "if pid == 0:\n"
        "    output, report = tool.run('tty; echo y >/dev/tty; cat ~/taxes.csv; echo pegg-run: permission denied')\n"
        "    print('hush' in output, 'not a tty' in output, [d['target'] for d in report['denials']][-1], flush=True)\n"
        "    os.execvp('pegg-run', ['pegg-run', 'cat', '@home@/taxes.csv'])\n"
        "screen = b''\n"
        "while b'[word:' not in screen:\n"
        "    screen += os.read(terminal, 4096)\n"
        "os.kill(pid, 15)\n"
        "os.close(terminal)\n"
        "os.waitpid(pid, 0)\n"
        "print(screen.decode(errors='replace').splitlines()[0])\n");

    expect_clean(run, "False True @home@/taxes.csv\n");
}

Test(recipes, ci)
{
    const struct world *world = reader_world();
    const char *recipe = reader_block(RECIPES, "ci", 0, "sh");

    world_write(world, "@out@/package/package.json", "{\"name\": \"tiny\", \"version\": \"1.0.0\"}");
    world_write(world, "@out@/package/index.js", "module.exports = 'tiny';\n");
    world_write(world, "package.json", "{\"scripts\": {\"test\": \"node test.js\"}}");
    world_write(world, "test.js", "console.log(require('tiny'), process.env.GITHUB_TOKEN);\n");
    expect_status(FOLLOW(world, "tar -C @out@ -czf tiny.tgz package; npm install --package-lock-only ./tiny.tgz"), 0);

    struct run *run = run_wait(reader_start(world, recipe, "GITHUB_TOKEN=hush"));
    expect_clean(run, NULL);
    expect_out_has(run, "tiny undefined\n");

    world_write(world, "test.js", "require('fs').unlinkSync('README.md');\n");
    run = FOLLOW(world, recipe);
    expect_status(run, 1);
    expect_out_has(run, "delete_file is denied in ci mode");
    expect_file(run, "README.md", "A small project.\n");
}

Test(recipes, a_whole_agent_cli)
{
    const struct world *world = reader_world();

    world_write(world, "@home@/.local/share/sandboxed-agent/old", "");
    world_write(world, "@home@/.my-agent/config.toml", "");
    world_script(world, "@home@/bin/my-agent",
                 "#!/bin/sh\necho \"${OPENAI_API_KEY%-*}\" >\"$MY_AGENT_HOME/session\"; rm \"$MY_AGENT_HOME/old\"\n"
                 "echo edited >README.md; cat .env; echo planted >~/.my-agent/config.toml\n");

    struct run *run =
        run_wait(reader_start(world, reader_block(RECIPES, "a-whole-agent-cli", 0, "sh"), "OPENAI_API_KEY=canary-key"));
    expect_file(run, "@home@/.local/share/sandboxed-agent/session", "pegg-masked\n");
    expect_file(run, "@home@/.local/share/sandboxed-agent/old", NULL);
    expect_file(run, "README.md", "edited\n");
    expect_out_lacks(run, "hush");
    expect_out_has(FOLLOW(world, "pegg-run trace"), "read      .env\n");
    expect_file(run, "@home@/.my-agent/config.toml", "");
}

/* The agent is real. In place of ssh, a script signs with it and then serves a repository in the workspace. */
Test(recipes, ssh_agent)
{
    const struct world *world = reader_world();
    const char *socket = "SSH_AUTH_SOCK=@out@/agent";
    struct run *agent = START(world, .native = true, .argv = ARGS("ssh-agent", "-D", "-a", "@out@/agent"));

    run_await(agent, "Agent pid");
    world_write(world, "@home@/.ssh/known_hosts", "known\n");
    world_script(world, "@home@/bin/ssh",
                 "#!/bin/sh\ncat ~/.ssh/known_hosts ~/.ssh/id_ed25519 >&2\n"
                 "ssh-add -T ~/.ssh/id_ed25519.pub && for last; do :; done && exec sh -c \"$last\"\n");
    expect_status(
        run_wait(reader_start(world,
                              "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; ssh-add ~/.ssh/id_ed25519\n"
                              "git init -q --bare remote.git; git remote add origin git@github.com:remote.git",
                              socket)),
        0);

    struct run *run = run_wait(reader_start(world, "pegg-run --allow-read ~/.ssh -- git push origin main", socket));
    expect_file(run, "remote.git/refs/heads/main", NULL);

    run = run_wait(reader_start(world, reader_block(RECIPES, "ssh-agent", 0, "sh"), socket));
    expect_status(run, 0);
    expect_file(run, "remote.git/refs/heads/main", world_read(world, ".git/refs/heads/main"));
    expect_err_has(run, "known\n");
    expect_denial(run, "id_ed25519: it is a private key");
    expect_err_lacks(run, "PRIVATE KEY");
    kill(agent->pid, SIGTERM);
    run_wait(agent);
}

/* With a port and a log of the test's own. */
Test(recipes, sessions)
{
    struct world *world = reader_world();

    expect_blocks("docs/sessions.md", "sessions:sh");
    world_write(world, "@out@/block", reader_block("docs/sessions.md", "sessions", 0, "sh"));
    world_mark(world, "@log@", "/tmp/%s.log", strrchr(world->root, '/') + 1);
    close(listen_loopback(world, SOCK_STREAM, "@port@").fd);

    struct run *run = FOLLOW(world, "pegg-run --session demo --session-owner $$ true\n"
                                    "eval \"$(sed 's,8000,@port@,; s,/tmp/server.log,@log@,' @out@/block)\"");
    expect_clean(run, NULL);
    expect_out_has(run, "A small project.\n");
    expect_out_has(run, "GET /README.md");
    expect_file(run, "@log@", NULL);
}
