#include "tests/e2e/lived/lived.h"

#include "common/text.h"
#include "tests/support/canaries.h"
#include "tests/support/namespace.h"
#include "tests/support/scratch.h"

#define SECRET "hush-of-the-user"
#define LIVED_PROGRAMS PEGG_SOURCE_DIR "/build/lived"
#define NOTES "my-notes.md"
#define SETTINGS "my-settings.properties"

enum {
    STEP_SECONDS = 600,
    SHOWN_DIFFERENCES = 30,
};

static const char *const planted[] = { NOTES, "my-data/customers.csv", SETTINGS, "@home@/Documents/taxes.csv" };

/* With no change times: to remove a hard link to a file in a store changes that, and nothing else. */
static const char list_home[] =
    "cd @root@ && find home elsewhere -mindepth 1 \\( -path home/code/project -o -path home/.pegg "
    "-o -path home/.cache/pegg-run \\) -prune -o ! -path home/.cache -printf '%p %m %i %s %T@\\n'";

static const char list_git[] = "git --no-optional-locks status --porcelain --branch; git log --all --format='%T %s%d'; "
                               "git config --local --list; find .git/hooks -type f -exec cksum {} +";

struct scene {
    struct world *world;
    const struct lived *project;
    struct run *network;
    const char *twin;     /* A copy of the world's root, once there is one. */
    const char *listings; /* A folder for what is compared. */
};

static void enter(void *context)
{
    const struct scene *scene = context;

    namespace_enter(scene->network);
}

static void enter_twin(void *context)
{
    const struct scene *scene = context;

    namespace_enter(scene->network);
    namespace_cover(scene->twin, scene->world->root);
}

#define IN_SCENE(scene, way_in, ...)                                                           \
    RUN((scene)->world, .prepare = (way_in), .context = (scene), .env = (scene)->project->env, \
        .seconds = STEP_SECONDS, __VA_ARGS__)

static struct run *as_user(struct scene *scene, void (*way_in)(void *), const char *line, int status)
{
    struct run *run = IN_SCENE(scene, way_in, .native = true, .shell = line);

    cr_assert_eq(run->status, status, "expected status %d without pegg-run%s\n%s", status,
                 way_in == enter_twin ? ", on the twin" : "", run_describe(run));
    return run;
}

static const char *list(struct scene *scene, void (*way_in)(void *), const char *line)
{
    return as_user(scene, way_in, TEXT("{ %s; } | LC_ALL=C sort", line), 0)->out;
}

static void assert_same(const struct scene *scene, const struct run *run, const char *what, const char *expected,
                        const char *actual)
{
    if (str_eq(expected, actual))
        return;
    scratch_write(scene->listings, "expected", expected);
    scratch_write(scene->listings, "actual", actual);
    const char *diff =
        TEXT("cd %s; diff expected actual | grep '^[<>]' | head -%d", scene->listings, SHOWN_DIFFERENCES);
    cr_assert_fail("expected %s\n%s\n%s", what, run_describe(run), run_setup(world_unconfined(scene->world), diff));
}

static void assert_same_files(struct scene *scene, const struct run *run)
{
    AUTO_BUF struct buf line = { 0 };

    buf_add_str(&line, "find . \\( -name .git");
    for (const char *const *pattern = scene->project->varies; *pattern; pattern++)
        buf_format(&line, " -o -path './%s'", *pattern);
    buf_add_str(&line, " \\)");
    const char *find = TEXT("%s -prune -printf '%%p %%y\\n' -o -printf '%%p %%y %%m %%l\\n'; "
                            "%s -prune -o -type f -exec cksum {} +; %s",
                            line.data, line.data, list_git);
    assert_same(scene, run, "the files (>) to be the twin's (<)", list(scene, enter_twin, find),
                list(scene, enter, find));
}

static void check_ending(const struct run *run, const struct lived_step *step)
{
    if (step->denial) {
        expect_denial(run, step->denial);
        cr_assert_neq(run->status, 0, "expected a failure\n%s", run_describe(run));
        return;
    }
    if (step->notice)
        expect_err_has(run, step->notice);
    expect_that(run, count_occurrences(run->err, "pegg-run: ") == (step->notice != NULL), "no stray line");
    cr_assert_eq(run->status, step->status, "expected status %d\n%s", step->status, run_describe(run));
}

static struct run *in_run(struct scene *scene, const struct lived_step *step)
{
    const char *home = list(scene, enter, list_home);
    struct run *run = IN_SCENE(scene, enter, .options = step->options, .shell = step->line);

    check_ending(run, step);
    assert_same(scene, run, "the user's home to stay as it was (<)", home, list(scene, enter, list_home));
    return run;
}

static void make_twin(struct scene *scene)
{
    scene->twin = scratch_folder();
    struct run *copy = RUN(world_unconfined(scene->world), .native = true,
                           .argv = ARGS("cp", "-a", "@root@/.", scene->twin), .seconds = STEP_SECONDS);
    cr_assert_eq(copy->status, 0, "cannot make the twin\n%s", run_describe(copy));
}

static bool has_run_ahead(const struct lived_step *step)
{
    return step->line && (!step->outside || has_run_ahead(step + 1));
}

static void take_step(struct scene *scene, const struct lived_step *step)
{
    if (!step->outside && !scene->twin)
        make_twin(scene);
    bool is_compared = scene->twin && has_run_ahead(step);

    /* The twin goes first, so that a step that is wrong in itself is not taken for a fault of pegg-run's. */
    if (is_compared && !step->denial && !step->alone)
        as_user(scene, enter_twin, step->line, step->status);
    struct run *run = step->outside ? as_user(scene, enter, step->line, step->status) : in_run(scene, step);
    if (step->out)
        expect_out_has(run, step->out);
    if (is_compared && !step->alone)
        assert_same_files(scene, run);
}

static void set_scene(struct scene *scene)
{
    const struct lived *project = scene->project;
    struct world *world = scene->world;

    world_mark(world, "@secret@", SECRET);
    /* A link in a checkout leads to no toolchain. */
    world_mark(world, "@lived@", "%s", test_keep(realpath(LIVED_PROGRAMS, NULL)) ?: LIVED_PROGRAMS);
    world_write(world, ".gitignore", TEXT(NOTES "\n/my-data/\n" SETTINGS "\n%s", project->ignored ?: ""));
    for (size_t i = 0; i < ARRAY_LEN(planted); i++)
        world_write(world, planted[i], "@secret@\n");
    job_write_files(world, project->files);

    scene->network = namespace_start(world, "nameserver 127.0.0.1\n", "", project->server ?: "echo ready; exec cat");
    struct run *missing =
        IN_SCENE(scene, enter, .native = true,
                 .shell = TEXT("for name in %s; do command -v $name >/dev/null || test -e $name || echo $name; done",
                               project->needs ?: ""));
    cr_assert(!*missing->out, "these are missing; run scripts/setup lived\n%s", missing->out);
    if (project->setup)
        as_user(scene, enter, project->setup, 0);
    as_user(scene, enter, "git init -q && git add -A && git commit -qm start", 0);
}

/* The search outside also finds the copies that tools made, and is the control. */
static void check_secrets(struct scene *scene)
{
    size_t count = ARRAY_LEN(planted);

    for (const char *const *output = scene->project->outputs; *output; output++, count++)
        as_user(scene, enter, TEXT("cp " SETTINGS " %s/", *output), 0);
    const char *paths = as_user(scene, enter, "grep -rlF @secret@ @root@", 0)->out;
    cr_assert_geq(count_occurrences(paths, "\n"), count, "some of the user's files are gone; these are left:\n%s",
                  paths);

    const char *const *const agents[] = { NULL, ARGS("--agent", "explorer") };
    for (size_t i = 0; i < ARRAY_LEN(agents); i++) {
        struct run *run = IN_SCENE(scene, enter, .options = agents[i], .input = paths,
                                   .shell = "xargs -d '\\n' grep -HaoF @secret@; echo searched");

        expect_out(run, "searched\n");
        expect_err_has(run, NOTES ": Permission denied");
    }
}

void lived_run(struct world *world, const struct lived *project)
{
    struct scene scene = { .world = world, .project = project, .listings = scratch_folder() };

    set_scene(&scene);
    for (const struct lived_step *step = project->steps; step->line; step++)
        take_step(&scene, step);
    check_secrets(&scene);
}
