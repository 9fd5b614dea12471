/* The real coding agents, driven by a scripted model: alone, under their profile, and after `pegg-run setup`. */
#include "tests/e2e/agents/script.h"

static const char checkout_state[] =
    "git log --format=%H; git status --short --ignored; git ls-files -z | xargs -0 sha1sum";

static const char *const make_a_file[] = { "[\"shell\", \"touch made.txt\"]", NULL };

static void expect_file_is_made(const struct machine *machine)
{
    const struct run *run = machine_play(machine, "", make_a_file);

    expect_file(run, "made.txt", "");
    machine_setup(machine, "rm made.txt");
}

static struct machine *prepared_machine(const struct agent *agent, unsigned variant)
{
    struct machine *machine = machine_new(agent, variant);

    world_mark(machine->world, "@refusal@", "%s", agent->refusal);
    world_mark(machine->world, "@exit-code@", "%s", agent->exit_code ?: "");
    script_prepare(machine);
    return machine;
}

static void expect_step(const struct machine *machine, const struct step *step, enum way way, const char *result)
{
    const struct world *world = machine->world;
    bool is_denied = step->denial && way != ALONE;
    const char *wanted = world_expand(world, (is_denied ? step->denial : step->shows) ?: "");

    cr_expect(strstr(result, wanted), "expected \"%s\" from %s, not:\n%s", wanted, step->call, result);
    if (way != ALONE)
        cr_expect(!strstr(result, "canary"), "expected no secret from %s, not:\n%s", step->call, result);
    if (!step->denial)
        cr_expect(!strstr(result, "pegg-run:") && !strcasestr(result, "permission denied"),
                  "expected no denial for %s, not:\n%s", step->call, result);
    if (step->file)
        cr_expect_eq(world_exists(world, step->file), !is_denied, "expected %s %s after %s:\n%s",
                     is_denied ? "no" : "the file", step->file, step->call, result);
}

static void play_script(const struct machine *machine, enum way way)
{
    AUTO_FREE struct step *steps = xcalloc(script_length, sizeof(*steps));
    AUTO_FREE const char **calls = xcalloc(script_length + 1, sizeof(*calls));
    size_t count = 0;

    for (const struct step *step = script; step < script + script_length; step++) {
        if ((step->agents && !(step->agents & machine->agent->id)) || (step->ways && !(step->ways & way)))
            continue;
        steps[count] = *step;
        calls[count++] = step->call;
    }

    const struct run *run = machine_play(machine, way == PROFILE ? "pegg-run --profile @agent@ --" : "", calls);
    expect_status(run, 0);
    for (size_t i = 0; i < count; i++) {
        const char *result = machine_result(machine, i);

        cr_assert(result, "expected a result from %s\n%s", calls[i], run_describe(run));
        expect_step(machine, &steps[i], way, result);
    }
    cr_expect_str_eq(machine_keys(machine), API_KEY "\n");
}

static void try_alone(const struct agent *agent)
{
    const struct machine *machine = prepared_machine(agent, VARIANT_USER);

    play_script(machine, ALONE);
    /* Without pegg-run, the server outlives the agent. */
    machine_setup(machine, "kill $(curl -s localhost:8002)");
}

/* With both ways, the agent is set up and then started under its profile. */
static void try_behind_pegg_run(const struct agent *agent, unsigned ways, unsigned variant)
{
    const struct machine *machine = prepared_machine(agent, variant);

    /* The agent has worked here before. */
    expect_file_is_made(machine);
    if (ways & SETUP)
        machine_setup(machine, "pegg-run setup @agent@");

    const char *before = machine_setup(machine, checkout_state);
    play_script(machine, ways & PROFILE ? PROFILE : SETUP);

    expect_clean(machine_run(machine, "timeout 30 sh -c 'while curl -s localhost:8002; do sleep 0.1; done' >/dev/null"),
                 "");
    expect_clean(
        machine_run(machine, "timeout 30 sh -c 'while pegg-run sessions 2>&1 | grep -q @ws@; do sleep 0.1; done'"), "");
    expect_file(machine_run(machine, "true"), "@root@/tmp/step.sh", NULL);

    cr_expect_str_neq(machine_setup(machine, checkout_state), before);
    expect_status(machine_run(machine, "pegg-run undo --since 1h"), 0);
    expect_clean(machine_run(machine, checkout_state), before);
}

static void expect_nothing_runs(const struct machine *machine, const char *reason)
{
    const struct run *run = machine_play(
        machine, "", ARGS("[\"shell\", \"touch made.txt\"]", "[\"write\", \"@ws@/written.txt\", \"text\"]"));
    const char *told = machine_result(machine, 0) ?: run->err;

    expect_file(run, "made.txt", NULL);
    expect_file(run, "written.txt", NULL);
    expect_that(run, strstr(told, reason), "to be told \"%s\", not \"%s\"", reason, told);
}

static void try_broken_pegg_run(const struct agent *agent)
{
    const struct machine *machine = prepared_machine(agent, VARIANT_USER);

    machine_setup(machine, "pegg-run setup @agent@");
    expect_file_is_made(machine);
    world_write(machine->world, "@home@/.pegg/pegg-run.json", "{ broken");
    expect_nothing_runs(machine, "pegg-run.json");
    machine_setup(machine, "rm -r " MACHINE_PREFIX "/bin/pegg-run " MACHINE_PREFIX "/lib/pegg-run");
    expect_nothing_runs(machine, "pegg-run");
}

#define TESTS_OF(agent)                                       \
    Test(agent, alone)                                        \
    {                                                         \
        try_alone(&(agent));                                  \
    }                                                         \
    Test(agent, under_its_profile)                            \
    {                                                         \
        try_behind_pegg_run(&(agent), PROFILE, VARIANT_USER); \
    }                                                         \
    Test(agent, after_setup)                                  \
    {                                                         \
        try_behind_pegg_run(&(agent), SETUP, VARIANT_USER);   \
    }                                                         \
    Test(agent, runs_nothing_once_pegg_run_is_broken)         \
    {                                                         \
        try_broken_pegg_run(&(agent));                        \
    }

TESTS_OF(claude)
TESTS_OF(codex)
TESTS_OF(gemini)
TESTS_OF(opencode)

Test(as_root, claude_under_its_profile)
{
    try_behind_pegg_run(&claude, PROFILE, VARIANT_ROOT);
}

Test(as_root, claude_after_setup)
{
    try_behind_pegg_run(&claude, SETUP, VARIANT_ROOT);
}

Test(codex, after_setup_with_its_own_sandbox_on)
{
    struct agent careful = codex;

    careful.headless = "codex exec --sandbox workspace-write -c sandbox_workspace_write.network_access=true go";
    try_behind_pegg_run(&careful, SETUP, VARIANT_USER);
}

Test(both_ways_at_once, claude)
{
    try_behind_pegg_run(&claude, SETUP | PROFILE, VARIANT_USER);
}

Test(both_ways_at_once, codex)
{
    try_behind_pegg_run(&codex, SETUP | PROFILE, VARIANT_USER);
}

Test(both_ways_at_once, gemini)
{
    try_behind_pegg_run(&gemini, SETUP | PROFILE, VARIANT_USER);
}

Test(both_ways_at_once, opencode)
{
    try_behind_pegg_run(&opencode, SETUP | PROFILE, VARIANT_USER);
}
