/* Config files as users write them, through the built program. */
#include "tests/support/run.h"

#define PROJECT_FILE "tsforge.config.json"
#define USER_FILE "@home@/.pegg/pegg.json"

Test(files, a_mistake_stops_the_run_and_is_placed)
{
    static const char *const rows[][2] = {
        { "{\n  \"policy\": {\n    \"mode\": \"paln\"\n  }\n}", ":3: policy.mode: unknown name \"paln\"" },
        { "{\"sandbox\": {\"raed\": []}}", "(did you mean \"read\"?)" },
        { "{\"policy\": {\"rules\": {\"deny\": [{\"commandPattern\": \"a(\"}]}}}", "deny[0].commandPattern: " },
        { "{\"policy\": {} \"sandbox\": {}}", ":1:15: bad JSON: expected ',' or '}'" },
        { "{\"policy\": {\"\\u001b[2J\": 1}}", "policy.\\x1b[2J: unknown key" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        world_write(world, PROJECT_FILE, rows[i][0]);

        const struct run *run = RUN(world, .argv = ARGS("touch", "ran"));
        expect_status(run, 125);
        expect_err_has(run, "pegg-run: " PROJECT_FILE ":");
        expect_err_has(run, rows[i][1]);
        expect_file(run, "ran", NULL);
    }
    world_write(world, PROJECT_FILE, "{}");
    expect_file(RUN(world, .argv = ARGS("touch", "ran")), "ran", "");
}

Test(files, read_the_same_however_they_were_saved)
{
    static const char *const starts[] = { "", "\xef\xbb\xbf" }, *const ends[] = { "\n", "\r\n", "" };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/é", "text");
    expect_denial(RUN(world, .argv = ARGS("cat", "@out@/é")), "out of bounds");
    for (size_t i = 0; i < ARRAY_LEN(starts) * ARRAY_LEN(ends); i++) {
        const char *end = ends[i / 2];

        world_write(
            world, USER_FILE,
            test_keep(xformat("%s{%s\t\"sandbox\": {\"read\": [\"@out@/é\"]}%s}%s", starts[i % 2], end, end, end)));
        expect_clean(RUN(world, .argv = ARGS("cat", "@out@/é")), "text");
    }
}

/* The file is sparse, and far too large to read before the deadline. */
Test(files, a_huge_one_is_refused_unread)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "truncate -s 1T " PROJECT_FILE);
    expect_err_has(RUN(world, .argv = ARGS("true")), "over the limit of 1 MiB");
    expect_err_has(RUN(world, .options = ARGS("--config", PROJECT_FILE), .argv = ARGS("true")), "over the limit");
}

Test(files, a_profile_and_pegg_home_are_honoured)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *env = ARGS("PEGG_HOME=@root@/state");

    world_write(world, "@out@/file", "text");
    world_write(world, "@root@/state/pegg.json", "{\"profiles\": {\"data\": [\"--allow-read\", \"@out@\"]}}");
    expect_denial(RUN(world, .env = env, .argv = ARGS("cat", "@out@/file")), "out of bounds");
    expect_clean(RUN(world, .env = env, .options = ARGS("--profile", "data"), .argv = ARGS("cat", "@out@/file")),
                 "text");
}

Test(files, a_run_cannot_change_the_config_that_it_runs_under)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "real.json", "{}");
    world_symlink(world, "link.json", "real.json");

    const struct run *run = RUN(world, .options = ARGS("--config", "link.json"),
                                .shell = "echo x >real.json; ln -sf other link.json; echo x >other");
    expect_denial(run, "real.json: it is pegg-run's own state");
    expect_file(run, "other", "x\n");
    cr_expect_str_eq(run_setup(world, "cat link.json"), "{}");
}

Test(files, a_new_repository_inside_does_not_shed_the_deny_rules)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_folder(world, ".git");
    world_write(world, PROJECT_FILE, "{\"policy\": {\"rules\": {\"deny\": [{\"pathPattern\": \"sub/closed\"}]}}}");
    world_folder(world, "sub/.pegg");
    world_write(world, "sub/closed", "no");
    world_write(world, "sub/open", "yes");

    const struct run *run = RUN(world, .folder = "@ws@/sub", .argv = ARGS("cat", "closed", "open"));
    expect_denial(run, "config:deny[0]");
    expect_out(run, "yes");
}
