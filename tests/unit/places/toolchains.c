#include "tests/unit/places/site.h"

static void write_all(const struct site *site, const struct zone_row rows[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        world_write(site->world, rows[i].name, "");
}

Test(toolchains, usual_homes_and_the_path)
{
    static const struct zone_row rows[] = {
        { "@home@/.pyenv/versions/3/lib/os.py", FILE_READ, ZONE_BASELINE },
        { "@home@/.nvm/versions/node/v1/bin/node", FILE_EXECUTE, ZONE_BASELINE },
        { "@out@/rustup/settings.toml", FILE_READ, ZONE_BASELINE },
        { "@home@/.cargo/bin/cargo", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/.cargo/registry/index", FILE_READ, ZONE_OUTSIDE },
        { "@home@/.local/bin/tool", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/.local/lib/python3/a.py", FILE_READ, ZONE_BASELINE },
        { "@home@/.local/share/mail/inbox", FILE_READ, ZONE_OUTSIDE },
        { "@home@/bin/tool", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/lib/notes", FILE_READ, ZONE_OUTSIDE },
        { "@home@/sdk/go/bin/go", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/sdk/go/pkg/tool/compile", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/sdk/go/src/fmt.go", FILE_READ, ZONE_BASELINE },
        { "@home@/other/bin/run", FILE_EXECUTE, ZONE_BASELINE },
        { "@home@/other/lib/run.rb", FILE_READ, ZONE_BASELINE },
        { "@home@/js/node_modules/.bin/tool", FILE_READ, ZONE_BASELINE },
        { "@home@/js/node_modules/tool/cli.js", FILE_READ, ZONE_BASELINE },
        { "@home@/other/notes", FILE_READ, ZONE_OUTSIDE },
        { "@home@/scripts/.git/config", FILE_READ, ZONE_OUTSIDE },
        { "@home@/.ssh/config", FILE_READ, ZONE_OUTSIDE },
        { "@root@/file", FILE_READ, ZONE_OUTSIDE },
        { "@ws@/bin/tool", FILE_READ, ZONE_WORKSPACE },
    };
    struct site *site = site_new();

    write_all(site, rows, ARRAY_LEN(rows));
    site_setenv(site, "RUSTUP_HOME", "@out@/rustup");
    site_setenv(site, "JAVA_HOME", "@home@");
    site_setenv(site, "PATH",
                "/:.::bin:@root@:@home@:@home@/.local:@home@/.local/share:@home@/.ssh:@home@/.cargo/bin/:@home@/bin:"
                "@home@/.local/bin:@home@/sdk/go/bin:@home@/other/bin:@home@/scripts:@ws@/bin:@home@/bin/..:"
                "@home@/js/node_modules/.bin");
    site_start(site);
    EXPECT_ZONES(site, rows);
}

Test(toolchains, links_that_a_sandbox_could_make_widen_nothing)
{
    static const struct zone_row rows[] = {
        { "@out@/a/file", FILE_READ, ZONE_OUTSIDE },     { "@out@/b/file", FILE_READ, ZONE_OUTSIDE },
        { "@out@/c/file", FILE_READ, ZONE_OUTSIDE },     { "@out@/d/file", FILE_READ, ZONE_OUTSIDE },
        { "@out@/mine/file", FILE_READ, ZONE_BASELINE },
    };
    struct site *site = site_new();

    write_all(site, rows, ARRAY_LEN(rows));
    world_symlink(site->world, "node_modules/.bin", "@out@/a");
    world_symlink(site->world, "@home@/through", "@ws@/next");
    world_symlink(site->world, "next", "@out@/b");
    world_folder(site->world, "@home@/other/.git");
    world_symlink(site->world, "@home@/other/.venv/bin", "@out@/c");
    world_symlink(site->world, "@home@/granted/bin", "@out@/d");
    world_symlink(site->world, "@home@/mine", "../elsewhere/mine");
    world_symlink(site->world, "@home@/loop", "loop");
    site_grant(site, &site->config.write_grants, "@home@/granted");
    site_setenv(
        site, "PATH",
        "@ws@/node_modules/.bin:@home@/through:@home@/other/.venv/bin:@home@/granted/bin:@home@/mine:@home@/loop");
    site_start(site);
    EXPECT_ZONES(site, rows);
}

Test(toolchains, git_config_and_the_files_it_names)
{
    static const struct zone_row rows[] = {
        { "@home@/dotfiles/gitconfig", FILE_READ, ZONE_BASELINE },
        { "@home@/dotfiles/other", FILE_READ, ZONE_OUTSIDE },
        { "@home@/work config", FILE_READ, ZONE_BASELINE },
        { "@home@/ignored", FILE_READ, ZONE_BASELINE },
        { "@home@/.config/git/attributes", FILE_READ, ZONE_BASELINE },
        { "@home@/.config/git/credentials", FILE_READ, ZONE_OUTSIDE },
        { "@home@/.aws/credentials", FILE_READ, ZONE_OUTSIDE },
        { "@out@/planted", FILE_READ, ZONE_OUTSIDE },
    };
    struct site *site = site_new();

    write_all(site, rows, ARRAY_LEN(rows));
    world_symlink(site->world, "@home@/.gitconfig", "dotfiles/gitconfig");
    world_symlink(site->world, "@home@/.config/git/ignore", "@home@/.aws/credentials");
    world_write(
        site->world, "@home@/dotfiles/gitconfig",
        "\xef\xbb\xbf[include] path = \"work config\"\r\n\tpath = @ws@/shared # the team's\r\n\tpath=~/.gitconfig");
    world_write(site->world, "@home@/work config", "[core]\n\texcludesfile = ~/ignored\n");
    world_write(site->world, "shared", "[include]\n\tpath = @out@/planted\n");
    site_start(site);
    EXPECT_ZONES(site, rows);
}

Test(toolchains, a_server_reads_the_packages_it_lives_in)
{
    static const struct zone_row rows[] = {
        { "@out@/js/node_modules/server/index.js", FILE_READ, ZONE_BASELINE },
        { "@out@/js/node_modules/other/index.js", FILE_READ, ZONE_BASELINE },
        { "@out@/js/.env", FILE_READ, ZONE_OUTSIDE },
        { "@out@/venv/pyvenv.cfg", FILE_READ, ZONE_BASELINE },
        { "@out@/venv/lib/python3/site-packages/a.py", FILE_READ, ZONE_BASELINE },
        { "@out@/venv/notes", FILE_READ, ZONE_OUTSIDE },
    };
    struct site *site = site_new();

    write_all(site, rows, ARRAY_LEN(rows));
    world_symlink(site->world, "@out@/venv/bin/python", "/usr/bin/env");
    site->config.workspace = NULL;
    site_grant(site, &site->config.command, "@out@/venv/bin/python");
    site_grant(site, &site->config.command, "../elsewhere/js/node_modules/server/index.js");
    site_start(site);
    cr_expect_eq(site_facts(site, FILE_READ, rows[0].name).zone, ZONE_OUTSIDE);
    site->config.policy.mcp_server = "files";
    site_start(site);
    EXPECT_ZONES(site, rows);
}
