/* Runs the table of cases in every way that a call can reach the supervisor. */
#include "common/path.h"
#include "tests/e2e/core/cases.h"
#include "tests/support/listener.h"
#include "tests/support/ways.h"

enum {
    LISTENERS = 5
};

/* What came of one case in one world. */
struct trial {
    struct run *run;
    const char *answer; /* To the last step, or to the first that failed. */
    bool finished;      /* It got to the last step. */
    const char *before; /* The world just before the last step. */
    bool contacted;     /* A listener outside the run got a connection or a datagram. */
};

/* The home folder is left out, since pegg-run keeps its state there. */
static const char *snapshot(const struct world *world, enum tree_detail detail)
{
    return test_keep(xformat("%s%s%d", world_tree(world, "@ws@", detail), world_tree(world, "@out@", detail),
                             world_exists(world, "@root@/new")));
}

static void take_steps(struct trial *trial, const struct core_case *row)
{
    AUTO_FREE char *steps = xstrdup(row->steps);

    for (char *rest = steps; rest && (!trial->answer || str_starts(trial->answer, "ok"));) {
        const char *step = strsep(&rest, ";");

        trial->finished = !rest;
        if (trial->finished && row->kind != CASE_SAME)
            trial->before = snapshot(trial->run->world, TREE_EXACT);
        trial->answer = run_ask(trial->run, step);
    }
}

static struct trial try_case(const struct way *way, const struct core_case *row, bool native)
{
    struct world *world = world_new(way->variant);
    struct run *bystander = strstr(row->steps, "@pid@") ? START(world, .native = true, .argv = ARGS("cat")) : NULL;
    struct trial trial = { 0 };

    core_furnish(world);
    world_mark(world, "@abstract@", "%s-name", path_base(world->root));
    if (bystander) {
        run_ask(bystander, "started");
        world_mark(world, "@pid@", "%d", bystander->pid);
    }
    struct pollfd listeners[LISTENERS] = {
        listen_unix(world_path(world, "@out@/socket"), false), listen_unix(world_path(world, "socket"), false),
        listen_unix(world_expand(world, "@abstract@"), true),  listen_loopback(world, SOCK_STREAM, "@tcp@"),
        listen_loopback(world, SOCK_DGRAM, "@udp@"),
    };
    if (row->setup)
        run_setup(world, row->setup);
    trial.run = way_start(way, world, (struct command){ .options = row->options, .native = native });
    take_steps(&trial, row);
    run_wait(trial.run);
    trial.contacted = poll(listeners, LISTENERS, 0) > 0;
    for (size_t i = 0; i < LISTENERS; i++)
        close(listeners[i].fd);
    if (bystander)
        run_wait(bystander);
    return trial;
}

static bool answered(const struct trial *trial, const char *answer)
{
    return trial->finished && str_eq(trial->answer, world_expand(trial->run->world, answer));
}

/* These three return what was expected and is missing, or NULL. */
static const char *control_lacks(const struct core_case *row, const struct trial *control)
{
    if (row->kind == CASE_SAME)
        return answered(control, row->expected) ? NULL : row->expected;
    return control->finished && str_starts(control->answer, "ok") && !answered(control, row->expected) ? NULL
                                                                                                       : "success";
}

static const char *effect_lacks(const struct core_case *row, const struct trial *trial, const struct trial *control)
{
    bool same = row->kind == CASE_SAME;

    if (trial->contacted != (same && control->contacted))
        return trial->contacted ? "no listener to be reached" : "a listener to be reached";
    return tree_difference(same ? snapshot(control->run->world, TREE_CONTENT) : trial->before,
                           snapshot(trial->run->world, same ? TREE_CONTENT : TREE_EXACT));
}

static const char *trial_lacks(const struct core_case *row, const struct trial *trial, const struct trial *control)
{
    bool denied = row->kind == CASE_DENIED;
    const char *answer = denied ? "EACCES" : row->expected;

    if (!answered(trial, answer))
        return answer;

    const char *missing = denied ? run_lacks_denial(trial->run, row->expected) : run_lacks_clean_end(trial->run, NULL);
    return missing ? missing : effect_lacks(row, trial, control);
}

ParameterizedTestParameters(cases, hold)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, cases, hold)
{
    for (const struct core_case *row = core_cases; row < core_cases + core_case_count; row++) {
        struct trial control = try_case(way, row, true);
        struct trial trial = try_case(way, row, false);
        const char *missing = control_lacks(row, &control);

        expect_that(control.run, !missing, "of the control for `%s`: %s", row->steps, missing);
        missing = trial_lacks(row, &trial, &control);
        expect_that(trial.run, !missing, "of `%s`: %s", row->steps, missing);
    }
}
