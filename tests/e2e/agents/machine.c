#include "tests/e2e/agents/machine.h"

#include "tests/support/namespace.h"

#define PROGRAMS PEGG_SOURCE_DIR "/tests/e2e/agents/programs"

/* Codex asks chatgpt.com for its list of models, and tries again for seconds if nothing answers. */
#define HOSTS "api.anthropic.com api.openai.com chatgpt.com generativelanguage.googleapis.com"

static const char install[] =
    "set -e; mkdir -p " MACHINE_PREFIX "/lib @home@/.npm-global/bin; cd \"$(dirname @pegg-run@)/..\"\n"
    "cp -R bin " MACHINE_PREFIX "; cp -R lib/pegg-run " MACHINE_PREFIX "/lib\n"
    "add() {\n"
    "    target=$(cd @packages@ && realpath -e --relative-to=. $2) || { echo run scripts/setup agents >&2; exit 1; }\n"
    "    ln -s ../lib/node_modules/$target @home@/.npm-global/bin/$1\n"
    "}\n"
    "add @agent@ '@program@'; add mcp-server-filesystem .bin/mcp-server-filesystem";

static const struct home_file home_files[] = {
    { ".gitconfig", "[user]\nname = A User\nemail = user@example.test\n" },
    { ".profile", "PATH=$HOME/.local/bin:$HOME/.npm-global/bin:$HOME/.nvm/versions/node/v24/bin:$PATH\n. ~/.bashrc\n" },
    { ".bashrc", "greet() { echo \"hello, $1\"; }\n" },
};

static void write_home_files(const struct world *world, const struct home_file *files, size_t count)
{
    for (size_t i = 0; i < count && files[i].name; i++)
        world_write(world, test_keep(xformat("@home@/%s", files[i].name)), files[i].text);
}

struct machine *machine_new(const struct agent *agent, unsigned variant)
{
    struct machine *machine = (struct machine *)test_keep(xcalloc(1, sizeof(*machine)));
    struct world *world = world_new(variant);

    world_mark(world, "@agent@", "%s", agent->name);
    world_mark(world, "@packages@", "%s", agent->packages);
    world_mark(world, "@program@", "%s", agent->program);
    world_mark(world, "@node@", "%s", agent->node ?: "");
    /* An ordinary user is root in the namespaces. */
    world_mark(world, "@uid@", "%u", geteuid() == 0 ? world->uid : 0);
    write_home_files(world, home_files, ARRAY_LEN(home_files));
    write_home_files(world, agent->files, ARRAY_LEN(agent->files));
    world_copy(world, PROGRAMS "/serve.py", "serve.py");
    run_setup(world_unconfined(world), install);

    *machine = (struct machine){ .agent = agent, .world = world };
    machine->model = namespace_start(world, "nameserver 127.0.0.1\n", "192.0.2.1 " HOSTS "\n",
                                     "exec " PROGRAMS "/machine.sh @root@ @uid@ @packages@ '@node@' " HOSTS);
    return machine;
}

static void enter(void *model)
{
    namespace_enter(model);
}

struct run *machine_start(const struct machine *machine, const char *line)
{
    /* Without IS_SANDBOX, Claude Code will not skip its questions as root. Without OPENSSL_CONF, conda's Node
     * looks in the folder where it was installed. */
    bool is_root = geteuid() != 0 || machine->world->uid == 0;

    return START(machine->world, .native = true, .argv = ARGS("bash", "-lc", line), .prepare = enter,
                 .context = machine->model, .seconds = 180,
                 .env = ARGS("SHELL=/bin/bash", "OPENSSL_CONF=/dev/null", "SSL_CERT_FILE=@root@/model/ca.crt",
                             "NODE_EXTRA_CA_CERTS=@root@/model/ca.crt", machine->agent->key_variable,
                             is_root ? "IS_SANDBOX=1" : NULL));
}

struct run *machine_run(const struct machine *machine, const char *line)
{
    return run_wait(machine_start(machine, line));
}

const char *machine_setup(const struct machine *machine, const char *line)
{
    const struct run *run = machine_run(machine, line);

    cr_assert_eq(run->status, 0, "cannot prepare the test\n%s", run_describe(run));
    return run->out;
}

void machine_script(const struct machine *machine, const char *const *steps)
{
    AUTO_BUF struct buf list = { 0 };

    for (size_t i = 0; steps[i]; i++)
        buf_format(&list, "%s%s\n", i ? "," : "", steps[i]);
    run_setup(world_unconfined(machine->world), "rm -f @root@/model/*.result @root@/model/keys");
    world_write(machine->world, "@root@/model/steps.json", test_keep(xformat("[%s]", list.data)));
}

struct run *machine_play(const struct machine *machine, const char *before, const char *const *steps)
{
    machine_script(machine, steps);
    return machine_run(machine, test_keep(xformat("%s %s", before, machine->agent->headless)));
}

const char *machine_result(const struct machine *machine, size_t step)
{
    return world_read(machine->world, test_keep(xformat("@root@/model/%zu.result", step)));
}

const char *machine_keys(const struct machine *machine)
{
    return run_setup(world_unconfined(machine->world), "sort -u @root@/model/keys");
}
