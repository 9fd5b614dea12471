/* The user's settings, as each run gets them, and the stores that no run gets unasked. */
#include "tests/e2e/tools/job.h"

#define SHOW                                                                                  \
    "cat $npm_config_userconfig $CARGO_HOME/config.toml $GRADLE_USER_HOME/gradle.properties " \
    "$MAVEN_USER_HOME/settings.xml"

static struct world *world_with_logins(unsigned variant)
{
    struct world *world = job_world(variant);

    world_write(world, "@home@/.npmrc", "registry=http://npm.example/\n//npm.example/:_authToken=hush\n");
    world_write(world, "@home@/.cargo/config.toml", "[net]\nretry = 7\n[registry]\ntoken = \"hush\"\n");
    world_write(world, "@home@/.gradle/gradle.properties", "mirror=gradle\npassword=hush\n");
    world_write(world, "@home@/.m2/settings.xml", "<settings><password>hush</password></settings>\n");
    return world;
}

Test(settings, runs_at_once_keep_their_own)
{
    struct world *world = world_with_logins(VARIANT_PLAIN);
    const char *line = "echo ready; read x; " SHOW;
    struct run *first = START(world, .shell = "echo ready; read x; " SHOW "; npm config get registry");

    run_await(first, "ready\n");
    struct run *granted = START(
        world, .shell = line,
        .options = ARGS("--allow-read", "@home@/.npmrc", "--allow-read", "@home@/.cargo/config.toml", "--allow-read",
                        "@home@/.gradle/gradle.properties", "--allow-read", "@home@/.m2/settings.xml"));
    run_await(granted, "ready\n");
    expect_clean(run_wait(first), "ready\nregistry=http://npm.example/\n[net]\nretry = 7\n[registry]\nmirror=gradle\n"
                                  "<settings></settings>\nhttp://npm.example/\n");
    expect_out_lacks(RUN(world, .shell = SHOW), "hush");
    expect_clean(run_wait(granted), NULL);
    cr_expect_eq(count_occurrences(granted->out, "hush"), 4);
}

Test(settings, a_run_cannot_change_anothers)
{
    struct world *world = world_with_logins(VARIANT_NO_SHIM);
    struct run *first = START(world, .shell = "echo ready; read x; " SHOW);

    run_await(first, "ready\n");
    RUN(world, .shell = "echo poison > p; echo poison > $npm_config_userconfig; cp p $CARGO_HOME/config; "
                        "cp p $GRADLE_USER_HOME/init.gradle; ln -sf $PWD/p $CARGO_HOME/config.toml");
    expect_clean(run_wait(first), NULL);
    expect_out_lacks(first, "poison");
    expect_out(RUN(world, .shell = "cat $CARGO_HOME/config $GRADLE_USER_HOME/init.gradle"), "");
}

Test(settings, pip_has_the_same_winner_as_outside)
{
    struct world *world = job_world(VARIANT_PLAIN);
    const char *line = "venv/bin/python -m pip config list | grep global";

    run_setup(world, "python3 -m venv --without-pip --system-site-packages venv");
    world_write(world, "venv/pip.conf", "[global]\nindex-url = http://venv.example/\n");
    world_write(world, "@home@/.config/pip/pip.conf", "[global]\nindex-url = http://user.example/\ntimeout = 7\n");
    world_write(world, "@home@/.pip/pip.conf", "[global]\nretries = 9\ntimeout = 8\n");
    expect_clean(RUN(world, .shell = line), run_setup(world, line));
}

Test(settings, the_file_that_the_tool_prefers_is_carried_over)
{
    struct world *world = world_with_logins(VARIANT_PLAIN);

    world_write(world, "@home@/.cargo/config", "old = 1\n");
    world_write(world, "@out@/npmrc", "chosen=1\n");
    expect_clean(RUN(world, .env = ARGS("NPM_CONFIG_USERCONFIG=@out@/npmrc"),
                     .shell = "cat $npm_config_userconfig $CARGO_HOME/config.toml"),
                 "chosen=1\nold = 1\n");
}

Test(settings, a_grant_of_the_home_folder_gives_no_login)
{
    static const char *const files[] = {
        ".config/pnpm/auth.ini",
        "config/pnpm/auth.ini",
        "data/opencode/auth.json",
        ".local/share/uv/credentials/x",
        "cache/huggingface/token",
        "codex/auth.json",
        ".zsh_history",
        ".mylogin.cnf",
        ".gemini/oauth_creds.json",
        "snap/firefox/x",
        ".pulumi/credentials.json",
        ".aws/credentials",
        ".yarnrc.yml",
        "config/pip/pip.conf",
    };
    struct world *world = job_world(VARIANT_PLAIN);
    const char *const *env = ARGS("XDG_CONFIG_HOME=@home@/config", "XDG_DATA_HOME=@home@/data",
                                  "XDG_CACHE_HOME=@home@/cache", "CODEX_HOME=@home@/codex");

    world_write(world, "@home@/notes", "# plain\n");
    world_write(world, "@home@/.gitconfig", "[github]\ntoken = hush\n");
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        const char *path = test_keep(xformat("@home@/%s", files[i]));

        world_write(world, path, "token=hush\n");
        expect_clean(RUN(world, .env = env, .options = ARGS("--allow-read", path), .argv = ARGS("cat", path)),
                     "token=hush\n");
    }
    const struct run *run =
        RUN(world, .env = env, .options = ARGS("--allow-read", "@home@"), .shell = "grep -r -e hush -e plain ~");
    expect_out_has(run, "# plain");
    expect_out_lacks(run, "hush");
}
