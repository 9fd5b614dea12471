#include "tests/support/ways.h"

struct criterion_test_params ways_all(void)
{
    static struct way ways[] = {
        { "probe", false, VARIANT_ROOT },
        { "probe-static", true, VARIANT_ROOT },
        { "probe", true, VARIANT_USER },
        { "probe-static", false, VARIANT_USER },
        { "probe", true, VARIANT_ROOT },
        { "probe", false, VARIANT_ROOT | VARIANT_NO_SHIM },
        { "probe-static", false, VARIANT_ROOT },
        { "probe", false, VARIANT_USER },
        { "probe", true, VARIANT_USER | VARIANT_NO_SHIM },
        { "probe-static", true, VARIANT_USER },
    };
    /* A narrower host repeats only the first four, which pair each user with each transport and each form of call. */
    size_t count = getenv("PEGG_TEST_ABI") && !getenv("PEGG_TEST_LONG") ? 4 : ARRAY_LEN(ways);

    return cr_make_param_array(struct way, ways, count);
}

struct run *way_start(const struct way *way, struct world *world, struct command command)
{
    world_mark(world, "@probe@", "%s", way->program);
    command.argv = ARGS("@fixtures@/@probe@");

    struct run *run = run_start(world, &command);
    if (way->at) {
        run_send(run, "at\n");
        run->line = test_keep(xformat("%s, with the *at calls", run->line));
    }
    return run;
}
