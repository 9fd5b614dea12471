/* Who gets the masked copy, and that it never takes the file's place. */
#include "tests/support/dotenv_project.h"
#include "tests/support/ways.h"

#define LOAD ". ./.env && echo $PORT $API_TOKEN"
#define DENIED "read .env: ignored by .gitignore:1 (allow with --allow-read .env)"

ParameterizedTestParameters(guards, the_copy_is_only_for_reading)
{
    return ways_all();
}

ParameterizedTest(struct way *way, guards, the_copy_is_only_for_reading)
{
    struct world *world = world_new(way->variant);

    world_write(world, ".env", "TOKEN=canary-1234");
    world_write(world, "other", "text");
    struct run *run = way_start(way, world, (struct command){ 0 });
    cr_expect_str_eq(run_ask(run, "access .env r"), "ok");
    cr_expect_str_eq(run_ask(run, "read .env"), "ok TOKEN=pegg-masked");
    static const char *const refused[] = {
        "open .env rdwr",    "open .env rdonly,trunc", "write .env x", "append .env x",
        "rename other .env", "rename .env moved",      "link .env l",  "unlink .env",
    };
    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        cr_expect_str_eq(run_ask(run, refused[i]), "EACCES", "%s", refused[i]);
    expect_err_has(run_wait(run), ".env is read with masked values for TOKEN:");
    expect_file(run, ".env", "TOKEN=canary-1234");
}

Test(guards, the_descriptor_does_not_lead_to_the_file)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);
    const char *before = world_read(world, ".env");
    struct run *run = RUN(world, .shell = "exec 3<.env; echo x >>/proc/self/fd/3 || echo refused; cat /dev/fd/3");

    expect_out_has(run, "refused\nPORT=5173\n");
    expect_out_lacks(run, "canary");
    expect_file(run, ".env", before);
}

Test(guards, stat_gives_the_size_of_a_longer_copy)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *load = "open F, '.env'; read F, $text, -s '.env'; print $text";

    world_write(world, ".env", "TOKEN=a\nSECRET=b\n");
    expect_out_has(RUN(world, .argv = ARGS("perl", "-e", load)), "\nSECRET=pegg-masked-");
    expect_out(RUN(world, .options = ARGS("--allow-read", ".env"), .argv = ARGS("perl", "-e", load)),
               "TOKEN=a\nSECRET=b\n");
    expect_clean(RUN(world, .argv = ARGS("perl", "-e", "print 17 < -s '.env'")), "1");
    expect_clean(RUN(world, .options = ARGS("--agent", "explorer"), .argv = ARGS("perl", "-e", "print -s '.env'")),
                 "17");
}

Test(guards, tools_that_show_or_copy_a_file_are_denied)
{
    static const char *const lines[] = {
        "cat .env",
        "grep PORT .env",
        "awk 1 .env",
        "sed -n p .env",
        "busybox cat .env",
        "cp .env copy",
        "tar cf copy .env",
        "dd if=.env",
        "git update-index --add .env",
        "git hash-object -w .env",
        "rg PORT .env",
        "install .env copy",
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(dotenv_project(world, false), ".env", "PORT=5173\n");
    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct run *run = RUN(world, .shell = lines[i]);

        expect_denial(run, DENIED);
        expect_out_lacks(run, "5173");
        expect_that(run, run->status != 0, "a failure");
    }
    expect_clean(RUN(world, .shell = LOAD), "5173\n");
    /* A project's own program may have any name. */
    world_copy(world, "/bin/dash", "bin/diff");
    expect_clean(RUN(world, .argv = ARGS("bin/diff", "-c", LOAD)), "5173\n");
}

Test(guards, only_an_ordinary_run_gets_the_copy)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);

    expect_out_has(RUN(world, .shell = LOAD), "5173 ghp_pegg-masked");
    expect_denial(RUN(world, .options = ARGS("--agent", "explorer"), .shell = LOAD), DENIED);
    expect_denial(RUN(world, .options = ARGS("--agent", "planner"), .shell = LOAD), DENIED);
    expect_denial(RUN(world, .options = ARGS("mcp", "server"), .shell = LOAD), DENIED);
    expect_status(RUN(world, .options = ARGS("check", "--plan", "read_file", ".env")), 1);
    struct run *check = RUN(world, .options = ARGS("check", "read_file", ".env"));
    expect_status(check, 0);
    expect_out_has(check, "through a masked copy");
    world_write(world, ".peggignore", ".env\n");
    expect_denial(RUN(world, .shell = LOAD), "read .env: ignored by .peggignore:1");
}

Test(guards, rules_and_secret_folders_still_deny)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);

    world_write(world, ".aws/.env", "PORT=1\n");
    expect_denial(RUN(world, .shell = ". ./.aws/.env"), "read .aws/.env");
    world_write(world, "@out@/.env", "PORT=1\n");
    expect_denial(RUN(world, .shell = ". @out@/.env"), "read @out@/.env");
    world_write(world, "@out@/rules.json",
                "{\"policy\":{\"rules\":{\"deny\":[{\"kind\":\"read_file\",\"pathPattern\":\".env\"}]}}}");
    expect_denial(RUN(world, .options = ARGS("--config", "@out@/rules.json"), .shell = LOAD), "read .env: denied by");
}

Test(guards, a_file_that_does_not_parse_is_denied_with_the_line)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".env", "PORT=1\nKEY=\"canary\nB=2\n");
    struct run *run = RUN(world, .shell = LOAD);
    expect_denial(run, "it cannot be masked: line 2 has a quote that is not closed");
    expect_err_lacks(run, "canary");
    run_setup(world, "printf 'A=1\\0B=2' >.env");
    expect_denial(RUN(world, .shell = LOAD), "it cannot be masked: line 1 has a NUL");
    run_setup(world, "yes A=1 | head -c 300000 >.env");
    expect_denial(RUN(world, .shell = LOAD), "it cannot be masked: it is over 256 KiB");
}

Test(guards, a_run_that_could_replace_the_file_never_has_the_copy)
{
    const char *rewrite = "perl -e 'open F, \".env\" or die; @t = <F>; unlink \".env\"; open G, \">.env\"; print G @t'";
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);
    const char *before = world_read(world, ".env");

    expect_file(RUN(world, .shell = rewrite), ".env", before);
    expect_file(RUN(world, .options = ARGS("--allow-delete", ".env"), .shell = rewrite), ".env", before);
    expect_file(RUN(world, .options = ARGS("--allow-write", ".env"), .shell = rewrite), ".env", before);
}

Test(guards, git_does_not_commit_the_copy_of_a_tracked_file)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);

    run_setup(world, "mv .env mine; echo PORT=1 >.env; git add -f .env; git commit -qm env; mv mine .env");
    struct run *run = RUN(world, .shell = LOAD "; git commit -qam more");
    expect_out_has(run, "5173 ghp_pegg-masked");
    expect_denial(run, DENIED);
    cr_expect_str_eq(run_setup(world, "git show HEAD:.env"), "PORT=1\n");
}

Test(guards, an_option_gives_one_value_or_the_file_whole)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), false);
    struct run *run = RUN(world, .options = ARGS("--env", "API_TOKEN"), .shell = LOAD " $DATABASE_URL");

    expect_out_has(run, "5173 ghp_canary0123456789012345678901234567 postgres://user:pegg-masked@");
    expect_err_has(run, "masked values for DATABASE_URL, SIGNING_KEY:");
    world_write(world, ".env", "PORT=1\nAPI_TOKEN=canary\n");
    expect_clean(RUN(world, .options = ARGS("--allow-read", ".env"), .shell = LOAD), "1 canary\n");
    expect_clean(RUN(world, .options = ARGS("--quiet", "--policy-mode", "bypassPermissions"), .shell = LOAD),
                 "1 canary\n");
}
