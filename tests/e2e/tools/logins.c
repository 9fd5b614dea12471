/* Settings that tools keep beside their logins. */
#include "tests/support/run.h"

#define BUNDLER "BUNDLE_PATH: \"gems\"\n"
#define WITH_LOGIN BUNDLER "BUNDLE_EXAMPLE__ORG: \"me:hush\"\n"

Test(logins, an_ignored_bundle_config_is_read_without_them)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".gitignore", ".bundle/\n");
        world_write(world, ".peggignore", "closed/\n");
        world_write(world, ".bundle/config", WITH_LOGIN);
        world_write(world, "closed/.bundle/config", WITH_LOGIN);

        expect_clean(RUN(world, .shell = "cat .bundle/config"), BUNDLER);
        expect_clean(RUN(world, .options = ARGS("--allow-read", ".bundle/config"), .shell = "cat .bundle/config"),
                     WITH_LOGIN);
        const struct run *run = RUN(world, .shell = "cat closed/.bundle/config; cat <>.bundle/config; "
                                                    "ln .bundle/config a; mv .bundle/config b; mv .bundle c; "
                                                    "cat a b c/config; echo >.bundle/config");
        expect_out(run, "");
        expect_file(run, ".bundle/config", WITH_LOGIN);
    }
}

Test(logins, another_hidden_file_shows_nothing_by_taking_that_name)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "config\n");
    world_write(world, "app/config", "[\"hush\"]\nhush\n" BUNDLER);
    expect_clean(RUN(world, .shell = "mv app .bundle && cat .bundle/config"), BUNDLER);
}

Test(logins, nuget_makes_its_own_settings_only_if_the_user_has_none)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "f=$DOTNET_CLI_HOME/.nuget/NuGet/NuGet.Config; "
                       "mkdir -p ${f%/*}; test -e $f || echo default >$f; cat $f";

    expect_clean(RUN(world, .shell = line), "default\n");
    world_write(world, "@home@/.nuget/NuGet/NuGet.Config", "<c><apikeys>hush</apikeys></c>");
    expect_clean(RUN(world, .shell = line), "<c></c>");
    run_setup(world, "rm -r ~/.nuget");
    expect_clean(RUN(world, .shell = line), "default\n");
}
