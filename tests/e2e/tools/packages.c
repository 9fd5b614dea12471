/* Package managers, with the user's registry settings and without the user's credentials. */
#include "tests/e2e/tools/job.h"

/* Serves one package, and prints its port and then each request with its login. */
static const char registry[] =
    "const server = require('http').createServer((request, reply) => {\n"
    "  console.log(request.url, request.headers.authorization || 'anonymous');\n"
    "  const dist = { tarball: `http://${request.headers.host}/two.tgz` };\n"
    "  const versions = { '1.0.0': { name: 'two', version: '1.0.0', bin: { two: 'cli.js' }, dist } };\n"
    "  reply.end(request.url == '/two.tgz' ? require('fs').readFileSync('@out@/two.tgz')\n"
    "    : JSON.stringify({ name: 'two', 'dist-tags': { latest: '1.0.0' }, versions }));\n"
    "}).listen(0, '127.0.0.1', () => console.log(server.address().port));\n"
    "process.stdin.on('end', process.exit).resume();\n";

#define PNPM PEGG_SOURCE_DIR "/build/npm/node_modules/pnpm"

/* An app that needs the package `two`, and a user who has a login for the registry that serves it. */
static void run_with_registry(struct world *world, const struct job_step steps[], size_t count, const char *variable)
{
    struct job job = {
        .ignored = "node_modules/\n",
        .env = { variable },
        .files = {
            { "package.json", "{\"name\":\"app\",\"scripts\":{\"test\":\"two && node test.js\"}}" },
            { "test.js", "require('assert').equal(require('two'), 2); console.log('passed')\n" },
            { "@out@/package/package.json", "{\"name\":\"two\",\"version\":\"1.0.0\",\"bin\":{\"two\":\"cli.js\"}}" },
            { "@out@/package/index.js", "module.exports = 2\n" },
            { "@out@/package/cli.js", "#!/usr/bin/env node\nrequire('.')\n" },
            { "@home@/package.json", "{}" },
            { "@home@/.npmrc", "registry=http://127.0.0.1:@port@/\n//127.0.0.1:@port@/:_authToken=hush\n"
                               "audit=false\nupdate-notifier=false\n" },
        },
        .setup = "tar -C @out@ -czf @out@/two.tgz package",
    };
    struct run *server = START(world, .native = true, .argv = ARGS("node", "-e", registry), .seconds = 900);

    memcpy(job.steps, steps, count * sizeof(steps[0]));
    world_mark(world, "@port@", "%ld", strtol(run_await(server, "\n"), NULL, 10));
    job_run(world, &job);
    run_wait(server);
    expect_out_has(server, "/two.tgz anonymous");
    expect_out_lacks(server, "hush");
}

Test(packages, npm)
{
    static const struct job_step steps[] = {
        { "npm install two", NULL },
        { "npm test", "passed" },
        { "npm ci", NULL },
        { "npm uninstall two && ! test -e node_modules/two", NULL },
    };

    run_with_registry(job_world(VARIANT_PLAIN), steps, ARRAY_LEN(steps), NULL);
}

Test(packages, pnpm)
{
    static const struct job_step steps[] = {
        { "pnpm add two", NULL },
        { "pnpm test", "passed" },
        { "pnpm store path", "/.cache/pegg-run/" },
        { "rm -r node_modules && pnpm install --offline && pnpm test", "passed" },
        { "pnpm remove two && ! test -e node_modules/two", NULL },
    };
    struct world *world = job_world(VARIANT_PLAIN);

    cr_assert_eq(access(PNPM, F_OK), 0, "the npm packages are missing: run scripts/setup");
    run_setup(world, "mkdir -p @root@/tools/bin; cp -r '" PNPM "' @root@/tools/lib; "
                     "ln -s ../lib/bin/pnpm.cjs @root@/tools/bin/pnpm");
    run_with_registry(world, steps, ARRAY_LEN(steps), "PATH=@root@/tools/bin:/usr/local/bin:/usr/bin:/bin");
}

Test(packages, pip_in_a_venv)
{
    static const struct job job = {
        .ignored = ".venv/\n__pycache__/\n",
        .files = {
            { "test_two.py", "import two, unittest\nclass Two(unittest.TestCase):\n"
                             "    def test(self): self.assertEqual(two.TWO, 2)\n" },
            { "@out@/two.py", "TWO = 2\n" },
            { "@out@/two-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: two\nVersion: 1\n" },
            { "@out@/two-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n" },
            { "@out@/two-1.dist-info/RECORD", "" },
            { "@home@/.config/pip/pip.conf", "[global]\nno-index = true\nfind-links = @ws@/wheels\n"
                                             "disable-pip-version-check = true\n" },
        },
        .setup = "mkdir wheels && /usr/bin/python3 -m zipfile -c wheels/two-1-py3-none-any.whl @out@/two*",
        .steps = {
            { "/usr/bin/python3 -m venv .venv", NULL },
            { ".venv/bin/pip install two", "Successfully installed" },
            { ". .venv/bin/activate && python -m unittest 2>&1", "OK" },
            { ".venv/bin/pip uninstall -y two", "Successfully uninstalled" },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}
