#include "tests/support/ways.h"

struct criterion_test_params ways_all(void)
{
    static struct way ways[] = {
        { "probe", false, VARIANT_ROOT },
        { "probe-static", true, VARIANT_ROOT },
        { "probe", true, VARIANT_USER },
        { "probe-static", false, VARIANT_USER },
        { "probe", true, VARIANT_USER | VARIANT_NO_SHIM },
        { "probe", true, VARIANT_ROOT },
        { "probe", false, VARIANT_ROOT | VARIANT_NO_SHIM },
        { "probe-static", false, VARIANT_ROOT },
        { "probe", false, VARIANT_USER },
        { "probe-static", true, VARIANT_USER },
    };
    /* The first four pair each user with each transport and each form of call, and a narrower host repeats only those.
     */
    size_t count = getenv("PEGG_TEST_LONG") ? ARRAY_LEN(ways) : getenv("PEGG_TEST_ABI") ? 4 : 5;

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
