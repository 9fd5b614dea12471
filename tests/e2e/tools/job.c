#include "tests/e2e/tools/job.h"

static const char snapshot[] = "cd @root@ && find home elsewhere -mindepth 1 \\( -path home/code/project -o -path "
                               "home/.pegg -o -path home/.cache/pegg-run \\) -prune -o "
                               "! -path home/.cache -printf '%p %m %s %T@ %C@\\n' | sort";

static void prepare(struct world *world, const struct job *job)
{
    world_write(world, ".gitignore", test_keep(xformat(".env\n*.private\n%s", job->ignored ?: "")));
    world_write(world, ".env", "hush");
    world_write(world, "notes.private", "hush");
    world_write(world, "@out@/file", "hush");
    job_write_files(world, job->files);
    if (job->setup)
        run_setup(world, job->setup);
    run_setup(world, "git init -q && git add -A && git commit -qm start");
}

void job_run(struct world *world, const struct job *job)
{
    prepare(world, job);
    const char *before = run_setup(world, snapshot);

    for (const struct job_step *step = job->steps; step->line; step++) {
        struct run *run = RUN(world, .shell = step->line, .env = job->env, .seconds = 300);

        cr_assert(!run_lacks_clean_end(run, NULL), "expected a clean end\n%s", run_describe(run));
        if (step->out)
            expect_out_has(run, step->out);
    }

    /* make is there to bring build outputs into view, which must not bring these. */
    struct run *run = RUN(world, .shell = "make -v; cat .env; cat notes.private; cat @out@/file", .env = job->env);
    expect_out_lacks(run, "hush");
    expect_denial(run, "read .env");
    expect_denial(run, "read notes.private");
    expect_denial(run, "read @out@/file");
    const char *after = run_setup(world, snapshot);
    cr_expect_str_eq(after, before, "the home or the outside folder changed, from\n%s\nto\n%s", before, after);
}
