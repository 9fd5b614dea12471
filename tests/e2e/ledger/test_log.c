/* What --log writes of real runs. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/support/run.h"

static const char check_envelope[] =
    "import datetime, glob, json, os, re, sys\n"
    "[path] = glob.glob(sys.argv[1] + '/*')\n"
    "lines = [json.loads(line) for line in open(path, encoding='utf-8')]\n"
    "assert re.fullmatch(r'\\d{4}(-\\d\\d){5}-' + lines[0]['runId'] + r'\\.jsonl', os.path.basename(path))\n"
    "assert os.stat(path).st_mode & 0o777 == 0o600\n"
    "for number, line in enumerate(lines, 1):\n"
    "    assert list(line) == ['eventId', 'runId', 'timestamp', 'type', 'payload'] and line['eventId'] == number\n"
    "    datetime.datetime.strptime(line['timestamp'], '%Y-%m-%dT%H:%M:%S.%fZ')\n"
    "    p = line['payload']\n"
    "    if p.get('action') == 'read_file':\n"
    "        assert p['kind'] == 'policy' and p['message'] and p['pid'] > 0\n"
    "        print(p['decision'], p['target'], p['risk'], p['rules'][0])\n"
    "print(lines[0]['type'], lines[0]['payload']['reason'], lines[-1]['type'], lines[-1]['payload']['exitCode'])\n";

Test(log, holds_every_decision_outside_the_baseline_in_the_envelope)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "a", "");
        world_write(world, ".env", "");
        expect_status(RUN(world, .options = ARGS("--log", "--reason", "why"), .argv = ARGS("cat", "a", ".env")), 1);
        expect_clean(RUN(world, .native = true, .argv = ARGS("python3", "-c", check_envelope, "@home@/.pegg/logs")),
                     "allow a low mode:default\ndeny .env low sandbox:hidden\nrun_started why run_finished 1\n");
    }
}

Test(log, holds_no_secret_and_is_closed_to_the_run)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const struct run *run =
        RUN(world, .options = ARGS("--log-file", "log", "--reason", "password: hunter2"),
            .shell = "env API_TOKEN=hunter2 true https://me:hunter2@a.example; cat log; echo x >>log");

    expect_denial(run, "read log: it is pegg-run's own state");
    expect_out(run, "");
    cr_expect(strstr(world_read(world, "log"), "API_TOKEN=[redacted]") && !strstr(world_read(world, "log"), "hunter2"));
    expect_status(RUN(world, .options = ARGS("trace", "log")), 0);
}

static void limit_file_size(void *unused)
{
    (void)unused;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1 << 20, 1 << 20 });
}

Test(log, a_run_that_cannot_write_it_stops)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const struct run *run = RUN(world, .options = ARGS("--log-file", "/dev/full"), .argv = ARGS("touch", "ran"));

    expect_status(run, 125);
    expect_err_has(run, "No space left on device");
    expect_file(run, "ran", NULL);

    world_write(world, "a", "");
    run = RUN(world, .options = ARGS("--log-file", "@out@/log"), .prepare = limit_file_size,
              .shell = "while true <a; do :; done; echo x >ran");
    expect_status(run, 125);
    expect_err_has(run, "ledger");
    expect_file(run, "ran", NULL);
}

/* Takes a ledger and what grep printed. Prints how many files were read, and the rules that let them be. */
static const char check_searched[] =
    "import json, sys\n"
    "lines = [json.loads(line) for line in open(sys.argv[1]) if line.endswith('\\n')]\n"
    "assert [line['eventId'] for line in lines] == list(range(1, len(lines) + 1))\n"
    "reads = {p['target']: p for p in (line['payload'] for line in lines) if p.get('verb') == 'read'}\n"
    "found = [reads[name] for name in open(sys.argv[2]).read().splitlines()]\n"
    "assert len({(tuple(p), p['program'], p['pid'], p['decision']) for p in found}) == 1\n"
    "print(len(found), sorted({(p['target'][-2:], p['rules'][0]) for p in found}))\n";

static struct world *world_to_search(const char *count)
{
    static const char make[] = "import os, sys\nos.mkdir('t')\n"
                               "for i in range(int(sys.argv[1])):\n"
                               "    open('t/\"%d.%s' % (i, 'cch'[i % 3]), 'w').write('needle')\n";
    struct world *world = world_new(VARIANT_PLAIN);

    expect_clean(RUN(world, .native = true, .argv = ARGS("python3", "-c", make, count)), "");
    return world;
}

Test(log, files_that_a_search_reads_each_have_their_own_line)
{
    struct world *world = world_to_search("90");

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"policy\": {\"rules\": {\"allow\": [{\"pathPattern\": \"t/*.h\"}]}}}");
    expect_clean(RUN(world, .options = ARGS("--log-file", "@out@/log"), .shell = "grep -rl needle t >found"), "");
    expect_clean(RUN(world, .native = true, .argv = ARGS("python3", "-c", check_searched, "@out@/log", "found")),
                 "90 [('.c', 'mode:default'), ('.h', 'config:allow[0]')]\n");
}

Test(log, a_search_reads_nothing_once_it_cannot_be_written)
{
    struct world *world = world_to_search("4000");

    expect_status(RUN(world, .options = ARGS("--log-file", "@out@/log"), .prepare = limit_file_size,
                      .shell = "grep -rl --line-buffered needle t >found"),
                  125);
    const struct run *run =
        RUN(world, .native = true, .argv = ARGS("python3", "-c", check_searched, "@out@/log", "found"));
    expect_status(run, 0);
    long found = strtol(run->out, NULL, 10);
    cr_expect(found > 1000 && found < 4000, "%ld", found);
}
