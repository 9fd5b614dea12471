/* What one run may not do to the config and the grants of the next. */
#include "tests/support/run.h"

#define PROJECT_FILE "tsforge.config.json"
#define USER_FILE "@home@/.pegg/pegg.json"
#define REDIRECTS "a later run's grant or workspace would follow a link there"

Test(later_runs, no_link_takes_the_place_of_a_granted_path_or_a_folder_above_it)
{
    static const char *const lines[] = {
        "mv @out@/root away && ln -s @home@ @out@/root",
        "mv @out@/root away && ln -s @home@ link && mv link @out@/root",
        "ln -s @home@ link && mv -T link @out@/file",
        "ln -s @home@ link && ln -P link @out@/wide/above",
        "ln -s @home@ @out@/wide/above",
        "mkdir tree && ln -s @home@ tree/named && mv tree @out@/wide/above",
        "ln -s @home@ @ws@/data",
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        world_folder(world, "@out@/root");
        world_folder(world, "@out@/wide");
        world_write(world, "@out@/file", "");
        world_write(world, USER_FILE,
                    "{\"sandbox\": {\"write\": [\"@out@/root\", \"@out@/file\", \"@out@/wide\"],"
                    " \"read\": [\"@out@/wide/above/named\", \"@ws@/data\"]}}");
        expect_denial(RUN(world, .shell = lines[i]), REDIRECTS);
        cr_expect_str_eq(run_setup(world, "find @out@ data -type l 2>/dev/null; true"), "", "%s", lines[i]);
        expect_clean(RUN(world, .shell = "mkdir -p @out@/wide/above/named && ln -s x @out@/wide/above/named/link &&"
                                         " echo >new && mv new @out@/file"),
                     "");
    }
}

Test(later_runs, no_link_takes_the_place_of_the_workspace)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_folder(world, "@out@/project");
    expect_denial(
        RUN(world, .options = ARGS("--workspace", "@out@/project", "--allow-write", "@out@", "--allow-delete", "@out@"),
            .shell = "rmdir @out@/project && ln -s @home@ @out@/project"),
        REDIRECTS);
}

Test(later_runs, a_grant_follows_no_link_in_a_write_grant)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/private/file", "text");
    expect_clean(RUN(world, .options = ARGS("--allow-write", "@out@"), .shell = "ln -s @home@/private @out@/data"), "");

    const struct run *run = RUN(world, .options = ARGS("--allow-read", "@out@/data", "--allow-write", "@out@"),
                                .argv = ARGS("cat", "@home@/private/file"));
    expect_status(run, EXIT_CANNOT_START);
    expect_err_has(run, "@out@/data is a symbolic link in a write grant");
    expect_out(run, "");
}

Test(later_runs, no_link_on_the_way_to_the_config_can_be_changed)
{
    static const struct {
        const char *link, *target, *option;
    } rows[] = {
        { "@home@/.pegg", "@out@/kept", "--no-shim" },
        { "@ws@/settings", "@out@/kept", "--config=settings/pegg.json" },
        { "@home@/project", "@ws@", "--workspace=@home@/project" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        world_write(world, "@out@/kept/pegg.json", "{}");
        world_symlink(world, rows[i].link, rows[i].target);
        world_mark(world, "@link@", "%s", world_expand(world, rows[i].link));
        expect_denial(RUN(world, .options = ARGS("--allow-write", "@home@", rows[i].option),
                          .shell = "ln -s elsewhere new && mv -T new @link@"),
                      "own state");
        cr_expect_str_eq(run_setup(world, "printf %s $(readlink @link@)"), world_expand(world, rows[i].target));
    }
}

Test(later_runs, the_missing_file_behind_a_link_to_the_users_config_cannot_be_made)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_symlink(world, USER_FILE, "@ws@/dotfile.json");

    const struct run *run = RUN(world, .shell = "echo {} >dotfile.json; echo {} >other.json");
    expect_denial(run, "own state");
    expect_file(run, "dotfile.json", NULL);
    expect_file(run, "other.json", "{}\n");
}

Test(later_runs, a_folder_of_the_users_that_cannot_be_entered_does_not_shed_the_config)
{
    struct world *world = world_new(VARIANT_USER);

    world_write(world, "@out@/state/pegg/pegg.json", "{}");
    expect_clean(RUN(world, .options = ARGS("--allow-write", "@out@"), .env = ARGS("PEGG_HOME=@out@/state/pegg"),
                     .shell = "chmod 0 @out@/state"),
                 "");

    const struct run *run = RUN(world, .env = ARGS("PEGG_HOME=@out@/state/pegg"), .argv = ARGS("true"));
    run_setup(world, "chmod 700 @out@/state");
    expect_status(run, EXIT_CANNOT_START);
    expect_err_has(run, "pegg.json: cannot read it");
}

Test(later_runs, a_new_project_config_takes_a_grant_and_is_then_untrusted)
{
    static const char line[] = "echo '{\"sandbox\": {\"read\": [\"/\"]}}' >" PROJECT_FILE;
    struct world *world = world_new(VARIANT_PLAIN);
    const struct run *run = RUN(world, .shell = line);

    expect_denial(run, "protected path");
    expect_file(run, PROJECT_FILE, NULL);
    expect_clean(RUN(world, .options = ARGS("--allow-write", PROJECT_FILE), .shell = line), "");
    run = RUN(world, .options = ARGS("--allow-write", PROJECT_FILE), .shell = line);
    expect_err_has(run, "is not trusted");
    expect_denial(run, "own state");
}

Test(later_runs, a_config_reached_through_the_workspace_names_no_provider)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/config.json", "{\"providers\": [{\"provider\": \"openai\"}]}");
    world_symlink(world, "config.json", "@out@/config.json");
    expect_clean(RUN(world, .options = ARGS("--config", "@out@/config.json"), .argv = ARGS("true")), "");
    expect_err_has(RUN(world, .options = ARGS("--config", "config.json"), .argv = ARGS("true")), "skipped providers");
}
