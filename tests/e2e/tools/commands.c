/* The small commands that an agent runs all day, in a home with the usual dotfiles. */
#include "tests/e2e/tools/job.h"

Test(commands, edit_copy_and_unpack)
{
    static const struct job job = {
        .files = { { "src/list", "b\na\n" } },
        .steps = {
            { "sed -i s/b/c/ src/list && sort -o src/list src/list && cat src/list", "a\nc\n" },
            { "git diff >$TMPDIR/patch; patch -R -p1 <$TMPDIR/patch && cat src/list", "b\na\n" },
            { "cp -a src copy && diff -r src copy && tar -czf copy.tgz copy && tar -xzf copy.tgz", NULL },
            { "rm -r copy copy.tgz && tar -c . | tar -t | sort | grep -v .git", "./\n./src/\n./src/list\n" },
            { "tar -cf $TMPDIR/src.tar src && tar -xf $TMPDIR/src.tar --overwrite && gzip -k src/list", NULL },
            { "find . -name list -print0 | xargs -0 wc -l && du -s . >/dev/null", "2 ./src/list\n" },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

Test(commands, go_on_without_the_users_settings)
{
    static const struct job job = {
        .files = { { "text", "a\n" } },
        .setup = "cd; mkdir .config .vim; touch .lesskey .tmux.conf .toprc .vimrc",
        .env = { "SHELL=/bin/sh" },
        .steps = {
            { "ps -e -o comm && top -bn1", "ps\n" },
            { "less text", "a\n" },
            { "vim --not-a-term -c s/a/b/ -c wq text >/dev/null && cat text", "b\n" },
            { "tmux new -d -s inner cat && tmux ls && p=$(tmux display -p '#{pid}') && tmux kill-server &&"
              " tail --pid=$p -s 0.05 -f /dev/null",
              "inner:" },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

/* As nyc 10 does. */
Test(commands, a_tool_that_writes_in_the_home_folder_can_be_given_another)
{
    struct world *world = job_world(VARIANT_USER);
    const char *line = "d=$HOME/.node-spawn-wrap-1; mkdir $d && cp /bin/echo $d && $d/echo ran";

    expect_denial(RUN(world, .shell = line), ".node-spawn-wrap-1");
    expect_clean(RUN(world, .shell = test_keep(xformat("HOME=$TMPDIR; %s", line))), "ran\n");
    cr_expect_str_eq(run_setup(world, "find ~ -name '.node-*'"), "");
}

Test(commands, npm_does_not_look_for_its_own_update)
{
    struct world *world = job_world(VARIANT_PLAIN);
    const char *const *argv = ARGS("npm", "config", "get", "update-notifier");

    expect_clean(RUN(world, .options = ARGS("--no-network"), .argv = argv), "false\n");
}

Test(commands, work_whatever_bytes_the_workspaces_name_has)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *folder = "@root@/my \"pro\xff\nject\"";

    world_write(world, test_keep(xformat("%s/.env", folder)), "hush");
    expect_clean(
        RUN(world, .folder = folder, .shell = "git init -q && echo a >'b c' && git status -s && npm ls -s >&2"),
        "?? \"b c\"\n");
    expect_clean(RUN(world, .folder = folder, .shell = "rm 'b c'"), "");
    expect_denial(RUN(world, .folder = folder, .shell = "cat .env"), "read .env");
}
