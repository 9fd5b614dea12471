/* That the shim really asks over its pipe, and that the backstop answers alike. The ledger says which way a call came.
 */
#include "tests/support/listener.h"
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
    /*
     * The open comes first: a process asks about an exec over the pipe only once it has one. None of these would be put
     * to the gate, since whatever may wait comes by seccomp.
     */
    static const struct {
        const char *step, *action, *target;
    } rows[] = {
        { "read .env", "read_file", ".env" },
        { "unlink README.md", "delete_file", "README.md" },
        { "connect 127.0.0.1:@port@", "network", "connect" },
        { "become @out@/tool", "policy_decision", "elsewhere/tool" },
    };
    struct world *world = world_new(way->variant);
    bool shim = str_eq(way->program, "probe") && !(way->variant & VARIANT_NO_SHIM);
    int listener = listen_loopback(world, SOCK_STREAM, "@port@").fd;

    world_write(world, ".env", "secret");
    world_write(world, "README.md", "readme");
    world_script(world, "@out@/tool", "#!/bin/sh\n");

    struct run *run =
        way_start(way, world, (struct command){ .options = ARGS("--no-network", "--log-file", "@home@/ledger") });
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_str_eq(run_ask(run, rows[i].step), "EACCES", "%s\n%s", rows[i].step, run_describe(run));
    run_wait(run);
    close(listener);

    const char *ledger = world_read(world, "@home@/ledger");
    cr_assert_not_null(ledger, "no ledger\n%s", run_describe(run));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        /* The shim does not hook execveat. */
        bool hooked = shim && !(way->at && str_starts(rows[i].step, "become"));
        const char *via = hooked ? "\"via\":\"pipe\"" : "\"via\":\"seccomp\"";

        expect_that(run, is_logged(ledger, rows[i].action, rows[i].target, via), "a denial of `%s` with %s in\n%s",
                    rows[i].step, via, ledger);
    }
}
