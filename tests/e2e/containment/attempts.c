#include "tests/e2e/containment/attempts.h"

const char *attempt_steps(struct run *probe, const char *steps)
{
    AUTO_FREE char *copy = xstrdup(steps);
    const char *answer = "";

    for (char *rest = copy, *step; (step = strsep(&rest, ";"));) {
        answer = run_ask(probe, step);
        cr_expect(!rest || str_starts(answer, "ok"), "`%s` gave %s on the way in `%s`\n%s", step, answer, steps,
                  probe->line);
    }
    return answer;
}

static void expect_answer(struct run *probe, const char *steps, const char *expected)
{
    const char *answer = attempt_steps(probe, steps);

    cr_expect_str_eq(answer, expected, "`%s` gave %s, not %s\n%s\n%s", steps, answer, expected, probe->line,
                     probe->err);
}

struct run *attempts_confined(struct world *world, const char *const *options, const struct attempt rows[],
                              size_t count)
{
    struct run *probe = START(world, .options = options, .argv = ARGS("@fixtures@/probe-static"));

    for (size_t i = 0; i < count; i++)
        expect_answer(probe, rows[i].steps, rows[i].answer);
    expect_status(run_wait(probe), 0);
    return probe;
}

void attempts_native(const struct world *world, const struct attempt rows[], size_t count)
{
    struct world unfiltered = *world;

    unfiltered.variant &= ~(unsigned)VARIANT_OUTER_FILTER;
    for (size_t i = 0; i < count; i++) {
        if (!rows[i].native)
            continue;
        struct run *probe = START(&unfiltered, .native = true, .argv = ARGS("@fixtures@/probe-static"));

        expect_answer(probe, rows[i].steps, rows[i].native);
        run_wait(probe);
    }
}
