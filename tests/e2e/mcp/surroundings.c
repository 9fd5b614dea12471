/* What a server starts with: its environment, its workspace and its data folder. */
#include "tests/support/canaries.h"
#include "tests/support/run.h"

Test(surroundings, the_environment_is_minimal_and_what_was_withheld_is_named_once)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"mcpServers\": {\"s\": {\"command\": \"sh\", \"args\": [\"-c\", \"env >seen\"],"
                " \"env\": {\"OWN_TOKEN\": \"${GIVEN}\"}}}}");
    struct run *run = RUN(world, .native = true, .shell = "x=$(@pegg-run@ mcp s </dev/null)",
                          .env = ARGS("GIVEN=a", "GITHUB_TOKEN=hush", "COLOUR=b"));
    const char *seen = world_read(world, "seen");

    expect_that(run, seen && strstr(seen, "OWN_TOKEN=a\n") && !strstr(seen, "hush") && !strstr(seen, "COLOUR"),
                "only the entry's variable in\n%s", seen ?: "");
    expect_that(run, count_occurrences(run->err, "GITHUB_TOKEN") == 1, "the token to be named once");
}

Test(surroundings, the_home_folder_is_no_workspace)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *server = ARGS("mcp", "s", "--", "sh", "-c", "cat notes >&2");

    world_write(world, "notes", "the project's");
    world_write(world, "@home@/notes", "hush");
    expect_err(RUN(world, .options = server), "the project's");

    struct run *run = RUN(world, .options = server, .folder = "@home@");
    expect_that(run, count_occurrences(run->err, "no workspace") == 1, "one line to say so");
    expect_denial(run, "read @home@/notes: out of bounds");
    expect_err_lacks(run, "hush");
}

/* The shell is the client, since it reads the server's output. It has CLIENTS, and `entry` stands before pegg-run. */
static struct run *start_entry(struct world *world, const char *entry, const char *options, const char *line)
{
    return RUN(world, .native = true, .env = ARGS("CLIENTS=1", "CHANGED=old"),
               .shell = TEXT("seen=$(%s @pegg-run@ mcp %s s -- sh -c '%s' </dev/null) && echo \"$seen\"", entry,
                             options, line));
}

Test(surroundings, the_entrys_variables_reach_the_server_but_for_credentials)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const prefixes[] = { "", "sh -c '\"$@\"; exit' shell sh -c '\"$@\"; exit' prefix" };

    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
        struct run *run = start_entry(
            world, TEXT("NEW=1 CHANGED=new API_TOKEN=hush DB=pg://me:hush@db/x GIVEN_TOKEN=2 %s", prefixes[i]),
            "--env GIVEN_TOKEN", "echo $NEW,$CHANGED,$CLIENTS,$API_TOKEN,$DB,$GIVEN_TOKEN");

        expect_out(run, "1,new,,,,2\n");
        expect_that(run,
                    strstr(run->err, "API_TOKEN") && strstr(run->err, "DB") && !strstr(run->err, "GIVEN") &&
                        count_occurrences(run->err, "\n") == 1,
                    "one line to name the two credentials");
    }
}

Test(surroundings, a_client_whose_environment_is_overwritten_passes_nothing_new)
{
    struct run *run =
        RUN(world_new(VARIANT_PLAIN), .native = true, .env = ARGS("CLIENTS=1"),
            .argv = ARGS("perl", "-e", "$0 = 'client'; $ENV{NEW} = 1; print `@pegg-run@ mcp s -- env </dev/null`"));

    expect_out_has(run, "PEGG_SANDBOX=1");
    expect_out_lacks(run, "NEW=");
    expect_out_lacks(run, "CLIENTS=");
    expect_err_has(run, "the client's environment cannot be read");
}

Test(surroundings, no_variable_of_the_entry_loosens_pegg_run)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const refused[] = { "HOME", "PEGG_HOME", "PEGG_WORKSPACE" };

    world_write(world, "@out@/pegg.json", "{}");
    world_write(world, "@out@/.pegg/pegg.json", "{}");
    for (size_t i = 0; i < ARRAY_LEN(refused); i++) {
        struct run *run = start_entry(world, TEXT("%s=@out@", refused[i]), "", "echo started");

        expect_status(run, 125);
        expect_err_has(run, TEXT("the client's entry sets %s", refused[i]));
    }
    expect_clean(start_entry(world, "PEGG_LANDLOCK_ABI=1", "--env HOME=/chosen", "echo $HOME$PEGG_LANDLOCK_ABI"),
                 "/chosen\n");
}

#define SERVER(world, name, line, ...) RUN(world, .options = ARGS("mcp", ##__VA_ARGS__, name, "--", "sh", "-c", line))
#define DATA "@home@/.pegg/servers/v1/s"

Test(surroundings, pegg_run_keeps_to_the_users_home_whatever_the_entry_says)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/notes", "hush");
    struct run *run = start_entry(world, "cd @home@; HOME=@out@", "", "echo $HOME; cat notes; true");
    expect_out(run, "@out@\n");
    expect_denial(run, "read @home@/notes: out of bounds");

    world_write(world, "@home@/.pegg/pegg.json", "{}");
    expect_clean(start_entry(world, "PEGG_HOME=@out@", "", "echo $HOME"), DATA "\n");
    /* As `pegg-run setup` leaves them. */
    expect_clean(start_entry(world, "PEGG_HOME= PEGG_WORKSPACE=", "", "echo $HOME"), DATA "\n");
}

Test(surroundings, a_servers_data_lasts_and_is_its_own)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *read = "cat ~/.s/a $XDG_CONFIG_HOME/b $XDG_DATA_HOME/c";

    expect_clean(SERVER(world, "s", "mkdir ~/.s; echo 1 >~/.s/a; echo 2 >~/.config/b; echo 3 >~/.local/share/c"), "");
    expect_clean(SERVER(world, "s", read, "--workspace", "@out@"), "1\n2\n3\n");
    expect_file(SERVER(world, "s", "echo 4 >~/d; rm ~/d"), "@home@/.s", NULL);

    const struct run *others[] = {
        SERVER(world, "other", TEXT("cat %s/.s/a", DATA)),
        SERVER(world, "../v1/s", TEXT("cat ~/.s/a %s/.s/a", DATA)),
        RUN(world, .options = ARGS("--allow-read", "@home@"), .shell = "cat " DATA "/.s/a"),
    };
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        expect_denial(others[i], "/servers/v1/s/.s/a");
        expect_out(others[i], "");
    }
}

Test(surroundings, the_users_files_are_where_the_server_expects_them_and_as_closed_as_ever)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.gitconfig", "[user]\nname = Ada\n");
    world_write(world, "@home@/.config/s/state", "earlier\n");
    world_write(world, "@home@/Divorce/notes", "hush");
    expect_clean(SERVER(world, "s", "git config user.name"), "Ada\n");
    expect_denial(SERVER(world, "s", "cat ~/.config/s/state"), "--allow-read @home@/.config/s");
    expect_clean(
        SERVER(world, "s", "echo later >>~/.config/s/state; cat ~/.config/s/state", "--allow-write", "~/.config/s"),
        "earlier\nlater\n");

    struct run *run =
        SERVER(world, "s", "touch ~/own; mv ~/.config ~/moved; ls -A ~ ~/.config ~/moved; cat ~/Divorce/notes");
    expect_out_has(run, "own\n");
    expect_out_lacks(run, "Divorce");
    expect_out_lacks(run, "\ns\n");
    expect_denial(run, "read @home@/Divorce/notes");
}

Test(surroundings, a_link_in_a_servers_folders_leads_pegg_run_nowhere)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.config/name", "");
    world_write(world, "@out@/server-memory/dist/memory.jsonl", "hush");
    world_symlink(world, DATA "/.config", "@out@");
    world_symlink(world, "@home@/.npm/_npx/1/node_modules/@modelcontextprotocol", "@out@");
    struct run *run =
        RUN(world, .options = ARGS("mcp", "s", "--", "sh", "-c", "echo $MEMORY_FILE_PATH", "mcp-server-memory"));

    expect_clean(run, DATA "/memory.jsonl\n");
    expect_file(run, DATA "/memory.jsonl", NULL);
    expect_file(run, "@out@/name", NULL);
}
