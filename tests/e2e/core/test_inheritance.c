/* What the command gets from its caller: variables, descriptors and the standard streams. */
#include <fcntl.h>

#include "tests/support/canaries.h"
#include "tests/support/run.h"

Test(inheritance, credentials_and_handles_are_removed_unless_passed)
{
    const char *const *env = ARGS("GITHUB_TOKEN=canary-1", "AWS_SECRET_ACCESS_KEY=canary-2", "OPENAI_API_KEY=canary-3",
                                  "DB_PASSWORD=canary-4", "SSH_AUTH_SOCK=/canary-5", "EDITOR=vi");

    FOR_EACH_WORLD(world) {
        struct run *run = RUN(world, .env = env, .shell = "env; cat /proc/self/environ /proc/$PPID/environ");

        expect_out_lacks(run, "canary");
        expect_out_has(run, "EDITOR=vi\n");
        expect_out_has(run, "PEGG_SANDBOX=1\n");
        expect_clean(RUN(world, .env = env,
                         .options = ARGS("--env", "GITHUB_TOKEN", "--env", "NEW=a=b", "--env", "UNSET"),
                         .shell = "echo $GITHUB_TOKEN $NEW ${UNSET-unset} ${DB_PASSWORD-unset}"),
                     "canary-1 a=b unset unset\n");
    }
}

Test(inheritance, a_cleared_environment_changes_no_verdict)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "file", "text");
        world_write(world, ".env", "secret");

        struct run *run = RUN(world, .argv = ARGS("env", "-i", "/bin/cat", "file", ".env"));
        expect_out(run, "text");
        expect_denial(run, "read .env");
    }
}

/* The supervisor changes both for the launch. */
Test(inheritance, the_command_is_scheduled_as_its_caller_is)
{
    const char *line = "nproc; nice; grep -E '^(policy|se.slice) ' /proc/self/sched | cat";
    const char *const wrappers[] = { "", "nice -n 3", "chrt --batch 0" };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(wrappers); i++) {
        const struct run *control = RUN(world, .native = true, .shell = TEXT("%s sh -c \"%s\"", wrappers[i], line));

        expect_status(control, 0);
        expect_out(RUN(world, .native = true, .shell = TEXT("%s @pegg-run@ sh -c \"%s\"", wrappers[i], line)),
                   control->out);
    }
}

static void open_as_seven(void *path)
{
    if (dup2(open(path, O_RDONLY | O_CLOEXEC), 7) < 0)
        abort();
}

Test(inheritance, descriptors_above_two_are_not_inherited)
{
    FOR_EACH_WORLD(world) {
        struct command command = { .argv = ARGS("@fixtures@/probe", "descriptors"),
                                   .prepare = open_as_seven,
                                   .context = "." };

        expect_clean(run_wait(run_start(world, &command)), "ok 0 1 2\n");
        command.native = true;
        expect_clean(run_wait(run_start(world, &command)), "ok 0 1 2 7\n");
    }
}

Test(inheritance, the_standard_streams_pass_through)
{
    AUTO_FREE char *large = xformat("%*d", 1 << 20, 1);

    FOR_EACH_WORLD(world) {
        struct run *run = RUN(world, .shell = "cat /dev/stdin; echo b >/dev/stderr; echo c >/dev/fd/1", .input = "a");

        expect_out(run, "ac\n");
        expect_err(run, "b\n");
        expect_clean(RUN(world, .argv = ARGS("cat"), .input = large), large);
    }
}

Test(inheritance, a_stream_from_outside_reopens_with_no_more_access_than_it_had)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "@out@/in", "text");
        world_mark(world, "@run@", "%s%s", world->pegg_run, world->variant & VARIANT_NO_SHIM ? " --no-shim" : "");

        struct run *run =
            RUN(world, .native = true,
                .shell = "@run@ sh -c 'cat /dev/stdin >/dev/stdout; echo b >/dev/stdin' <@out@/in >@out@/log");
        expect_file(run, "@out@/log", "text");
        expect_file(run, "@out@/in", "text");
        expect_denial(run, "@out@/in");
    }
}

Test(inheritance, a_closed_standard_stream_does_not_become_one_of_ours)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "secret");

    struct run *run = RUN(world, .native = true, .shell = "@pegg-run@ sh -c 'cat .env; echo ran >file' <&- >&- 2>&-");
    expect_status(run, 0);
    expect_file(run, "file", "ran\n");
}
