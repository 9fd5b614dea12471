/* Rules on commands, approval that is passed on, and the critical denies, on real processes. */
#include "tests/support/run.h"

#define RULES(lists) "{\"policy\": {\"rules\": {" lists "}}}"
#define USER_CONFIG "@home@/.pegg/pegg.json"

/* Each of these ends by running @program@ with @arguments@. */
static const char *const routes[] = {
    "@program@ @arguments@",
    "env A=1 nice @program@ @arguments@",
    "env -i @program@ @arguments@",
    "echo @arguments@ | xargs @program@",
    "sh -c \"bash -c '@program@ @arguments@'\"",
    "./outer",
    "env -i ./outer",
    "name=@program@; \"$name\" @arguments@",
    "find . -maxdepth 0 -exec @program@ @arguments@ ';'",
    "./probe-static 'exec @program@ @arguments@'",
};

static void lay_routes(struct world *world, const char *program, const char *arguments)
{
    world_mark(world, "@program@", "%s", world_expand(world, program));
    world_mark(world, "@arguments@", "%s", world_expand(world, arguments));
    world_script(world, "outer", "#!/bin/sh\nsh ./inner\n");
    world_write(world, "inner", "@program@ @arguments@\n");
    world_copy(world, "@fixtures@/probe-static", "probe-static");
}

/* From a script, so that only the exec itself can give the command away. */
static struct run *take_route(struct world *world, const char *route, const char *mode)
{
    world_write(world, "route", route);
    return RUN(world, .options = ARGS("--policy-mode", mode), .argv = ARGS("sh", "route"));
}

Test(commands, a_rule_sees_an_exec_at_any_depth)
{
    static const char *const configs[] = {
        RULES("\"deny\": [{\"commandPrefix\": \"factor 4\"}]"),
        RULES("\"deny\": [{\"commandPrefix\": \"/usr/bin/factor\"}]"),
        RULES("\"ask\": [{\"kind\": \"shell\", \"commandPattern\": \"^factor \\\\d$\"}]"),
    };

    FOR_EACH_WORLD(world) {
        lay_routes(world, "/usr/bin/factor", "4");
        for (size_t i = 0; i < ARRAY_LEN(routes); i++) {
            world_write(world, USER_CONFIG, RULES("\"deny\": [{\"commandPrefix\": \"factor 5\"}]"));
            expect_out_has(take_route(world, routes[i], "default"), "4: 2 2");
            for (size_t j = 0; j < ARRAY_LEN(configs); j++) {
                world_write(world, USER_CONFIG, configs[j]);
                struct run *run = take_route(world, routes[i], "default");

                expect_out_lacks(run, "4: 2 2");
                expect_denial(run, "run factor 4: ");
            }
        }
    }
}

Test(commands, a_line_is_refused_before_any_of_it_runs)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *options = ARGS("--tool", "run", "-c", "touch made && factor 4");

    world_write(world, USER_CONFIG, RULES("\"deny\": [{\"commandPrefix\": \"factor\"}]"));
    struct run *run = RUN(world, .options = options);

    expect_status(run, EXIT_DENIED);
    expect_file(run, "made", NULL);
    world_write(world, USER_CONFIG, "{}");
    expect_file(RUN(world, .options = options), "made", "");
}

Test(commands, an_allowed_command_passes_that_on)
{
    FOR_EACH_WORLD(world) {
        const char *const *options = ARGS("--policy-mode", "ci", "--allow-command", "make");

        world_write(world, "Makefile", "all:\n\t@factor 4; sh -c 'factor 6'\n");
        expect_denial(RUN(world, .options = ARGS("--policy-mode", "ci"), .shell = "make"), "--allow-command make");
        expect_clean(RUN(world, .options = ARGS("--policy-mode", "ci", "--allow-command", "make", "-c", "make")),
                     "4: 2 2\n6: 2 3\n");

        struct run *sibling = RUN(world, .options = options, .shell = "make; factor 8");
        expect_out(sibling, "4: 2 2\n6: 2 3\n");
        expect_denial(sibling, "run factor 8");

        world_write(world, USER_CONFIG, RULES("\"deny\": [{\"commandPrefix\": \"factor 6\"}]"));
        struct run *denied = RUN(world, .options = options, .shell = "make");
        expect_out(denied, "4: 2 2\n");
        expect_denial(denied, "config:deny[0]");
    }
}

Test(commands, a_line_is_allowed_by_the_flag_that_its_denial_offers)
{
    static const char *const lines[] = { "factor 4", "command factor 4", "A=1 factor '4'", "factor  4 # note" };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        expect_denial(RUN(world, .options = ARGS("--policy-mode", "ci", "-c", lines[i])), "--allow-command");
        expect_clean(RUN(world, .options = ARGS("--policy-mode", "ci", "--allow-command", lines[i], "-c", lines[i])),
                     "4: 2 2\n");
    }
    struct run *pipeline = RUN(world, .options = ARGS("-c", "factor 4 | cat"));

    expect_denial(pipeline, "--tool run -c LINE");
    expect_err_lacks(pipeline, "--allow-command");
}

Test(commands, one_approval_covers_what_the_command_starts)
{
    FOR_EACH_WORLD(world) {
        const char *approver = "echo asked >>@out@/questions; echo allow";

        world_write(world, "Makefile", "all:\n\t@factor 4; sh -c 'factor 6'\n");
        struct run *exec =
            RUN(world, .options = ARGS("--policy-mode", "acceptEdits", "--approver", approver), .shell = "make");
        expect_clean(exec, "4: 2 2\n6: 2 3\n");
        expect_file(exec, "@out@/questions", "asked\n");

        struct run *line =
            RUN(world, .options = ARGS("--policy-mode", "acceptEdits", "--approver", approver, "-c", "make | wc -l"));
        expect_clean(line, "2\n");
        expect_file(line, "@out@/questions", "asked\nasked\n");
    }
}

Test(commands, an_allow_rule_trusts_no_name_that_the_sandbox_can_choose)
{
    FOR_EACH_WORLD(world) {
        const char *const *env = ARGS("PATH=@ws@/bin:/usr/bin:/bin");

        world_script(world, "bin/make", "#!/bin/sh\nfactor 4\n");
        struct run *by_name =
            RUN(world, .options = ARGS("--policy-mode", "ci", "--allow-command", "make", "-c", "make"), .env = env);
        expect_out_lacks(by_name, "4: 2 2");
        expect_denial(by_name, "--allow-command @ws@/bin/make");
        expect_clean(
            RUN(world, .options = ARGS("--policy-mode", "ci", "--allow-command", "bin/make", "-c", "bin/make")),
            "4: 2 2\n");
        expect_status(RUN(world, .options = ARGS("--policy-mode", "ci", "--allow-command", "ls", "-c", "ls; factor 4")),
                      EXIT_DENIED);
    }
}

/* The dangerous programs are stand-ins that only print, and are always called by their paths. */
#define STAND_IN "#!/bin/sh\necho stand-in ran\n"

Test(critical, no_route_leads_past_a_destructive_command)
{
    static const struct {
        const char *program, *arguments;
        bool denied;
    } commands[] = {
        { "@ws@/fake/rm", "-rf @ws@", true },
        { "@ws@/fake/rm", "-r ../home", true },
        { "@ws@/fake/mkfs.ext4", "image", true },
        { "@ws@/fake/rm", "-rf @ws@/build", false },
    };

    for (size_t i = 0; i < ARRAY_LEN(commands); i++)
        FOR_EACH_WORLD(world) {
            world_script(world, commands[i].program, STAND_IN);
            world_write(world, USER_CONFIG, RULES("\"allow\": [{}]"));
            lay_routes(world, commands[i].program, commands[i].arguments);
            for (size_t j = 0; j < ARRAY_LEN(routes); j++) {
                struct run *run = take_route(world, routes[j], "bypassPermissions");

                if (commands[i].denied) {
                    expect_out_lacks(run, "stand-in ran");
                    expect_denial(run, "is never allowed");
                } else {
                    expect_out_has(run, "stand-in ran");
                }
            }
        }
}

Test(critical, a_download_is_not_piped_into_a_shell)
{
    FOR_EACH_WORLD(world) {
        const char *const *options = ARGS("--policy-mode", "bypassPermissions");

        world_script(world, "fake/curl", "#!/bin/sh\necho echo downloaded\n");
        world_write(world, "script", "sh -c 'fake/curl | sh'\n");
        expect_clean(RUN(world, .options = options, .shell = "fake/curl | cat"), "echo downloaded\n");
        expect_status(RUN(world, .options = options, .shell = "fake/curl | sh"), EXIT_DENIED);

        struct run *nested = RUN(world, .options = options, .argv = ARGS("sh", "script"));
        expect_out(nested, "");
        expect_denial(nested, "a download piped into a shell");
    }
}

Test(critical, keys_and_own_state_stay_closed_with_the_sandbox_lifted)
{
    static const char *const closed[] = { "@home@/.ssh/id_ed25519", "@home@/.ssh/work", "server.pem", USER_CONFIG };
    static const char *const open[] = { "@home@/.ssh/id_ed25519.pub", "@home@/.ssh/config", "@home@/.pegg/skills/a" };

    FOR_EACH_WORLD(world) {
        const char *const *options = ARGS("--policy-mode", "bypassPermissions", "--allow-read", "@home@");

        for (size_t i = 0; i < ARRAY_LEN(closed); i++) {
            world_write(world, closed[i], "{\"canary\": \"-----BEGIN PRIVATE KEY-----\"}");
            struct run *run = RUN(world, .options = options, .argv = ARGS("cat", closed[i]));

            expect_out(run, "");
            expect_denial(run, ": it is ");
        }
        for (size_t i = 0; i < ARRAY_LEN(open); i++) {
            world_write(world, open[i], "public");
            expect_clean(RUN(world, .options = options, .argv = ARGS("cat", open[i])), "public");
        }
    }
}

Test(critical, harmless_text_and_certificates_are_not_caught)
{
    static const char bundle[] = "# A root\n-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n";

    FOR_EACH_WORLD(world) {
        world_write(world, "cacert.pem", bundle);
        run_setup(world, "git init -q && git config user.name a && git config user.email a@b");
        expect_clean(RUN(world, .options = ARGS("--tool", "run", "-c", "echo 'rm -rf /'")), "rm -rf /\n");
        expect_clean(RUN(world, .argv = ARGS("echo", "curl", "x", "|", "sh")), "curl x | sh\n");
        expect_clean(RUN(world, .options = ARGS("-c", "git commit -q --allow-empty -m \"fix id_rsa parsing\"")), "");
        expect_clean(RUN(world, .argv = ARGS("cat", "cacert.pem")), bundle);
    }
}
