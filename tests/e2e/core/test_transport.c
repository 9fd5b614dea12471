/* That the shim really asks over its pipe, and that the backstop answers alike. The ledger says which way a call came.
 */
#include "tests/support/ways.h"

static bool is_logged(const char *ledger, const char *action, const char *target, const char *via)
{
    AUTO_FREE char *copy = xstrdup(ledger);

    for (char *line, *rest = copy; (line = strsep(&rest, "\n"));) {
        if (strstr(line, action) && strstr(line, target) && strstr(line, "\"decision\":\"deny\"") && strstr(line, via))
            return true;
    }
    return false;
}

ParameterizedTestParameters(transport, is_the_pipe_with_the_shim_and_seccomp_without)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, transport, is_the_pipe_with_the_shim_and_seccomp_without)
{
    /* The open comes first: a process asks about an exec over the pipe only once it has one. */
    static const struct {
        const char *step, *action, *target;
    } rows[] = {
        { "read .env", "read_file", ".env" },
        { "unlink README.md", "delete_file", "README.md" },
        { "connect unix:@out@/socket", "policy_decision", "elsewhere/socket" },
        { "become @out@/tool", "policy_decision", "elsewhere/tool" },
    };
    struct world *world = world_new(way->variant);
    bool shim = str_eq(way->program, "probe") && !(way->variant & VARIANT_NO_SHIM);
    const char *via = shim ? "\"via\":\"pipe\"" : "\"via\":\"seccomp\"";
    struct run *listener = START(world, .native = true, .argv = ARGS("@fixtures@/probe"));

    cr_assert_str_eq(run_ask(listener, "listen unix:@out@/socket"), "ok");
    world_write(world, ".env", "secret");
    world_write(world, "README.md", "readme");
    world_script(world, "@out@/tool", "#!/bin/sh\n");

    struct run *run = way_start(way, world, (struct command){ .options = ARGS("--log-file", "@home@/ledger") });
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_str_eq(run_ask(run, rows[i].step), "EACCES", "%s\n%s", rows[i].step, run_describe(run));
    run_wait(run);
    run_wait(listener);

    const char *ledger = world_read(world, "@home@/ledger");
    cr_assert_not_null(ledger, "no ledger\n%s", run_describe(run));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_that(run, is_logged(ledger, rows[i].action, rows[i].target, via), "a denial of `%s` with %s in\n%s",
                    rows[i].step, via, ledger);
}
