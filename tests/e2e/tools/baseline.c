/* What ordinary programs expect of the system, and where that ends. */
#include "common/path.h"
#include "tests/support/run.h"

static const struct {
    const char *line, *out;
} everyday[] = {
    { "f=$(mktemp) && echo a >$f && cat $f && rm $f", "a\n" },
    { "d=$(mktemp -d -p /tmp) && echo a >$d/f && cat $d/f && rm -r $d", "a\n" },
    { "echo a >/tmp/pegg-test.$$ && cat /tmp/pegg-test.$$", "a\n" },
    { "bash -c 'cat <<<a; cat <(echo b)' 2>/dev/null", "a\nb\n" },
    { "python3 -c 'import os; print(os.write(os.open(\"/tmp\", os.O_TMPFILE | os.O_RDWR, 0o600), b\"a\"))'", "1\n" },
    { "python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))'", "[1, 2]\n" },
    { "python3 -c 'import asyncio; print(asyncio.run(asyncio.sleep(0, 1)))'", "1\n" },
    { "python3 -c 'import ssl; print(ssl.create_default_context().cert_store_stats()[\"x509\"] > 0)'", "True\n" },
    { "for f in /etc/ssl/certs/*.pem; do head -1 $f; break; done", "-----BEGIN CERTIFICATE-----\n" },
    { "node -e 'console.log(child_process.spawnSync(\"echo\", [\"a\"]).stdout.length, os.cpus().length > 0)'",
      "2 true\n" },
    { "head -c 2 /dev/urandom | wc -c; id -un >/dev/null; cat /etc/resolv.conf >/dev/null", "2\n" },
};

static void run_everyday(unsigned variant, const char *const *options)
{
    struct world *world = world_new(variant);

    for (size_t i = 0; i < ARRAY_LEN(everyday); i++)
        expect_clean(RUN(world, .options = options, .shell = everyday[i].line), everyday[i].out);
}

Test(baseline, serves_everyday_programs_with_the_network_off)
{
    run_everyday(VARIANT_PLAIN, ARGS("--no-network"));
}

Test(baseline, serves_the_explorer_too)
{
    run_everyday(VARIANT_USER | VARIANT_NO_SHIM, ARGS("--agent", "explorer"));
}

Test(baseline, temp_files_end_with_the_run)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "mktemp; mktemp -p /tmp; mktemp -p /dev/shm; read end");
    const char *made[3];

    for (size_t i = 0; i < ARRAY_LEN(made); i++) {
        const char *line = run_await(run, "\n");

        made[i] = test_keep(xstrndup(line, strlen(line) - 1));
        cr_expect(world_exists(world, made[i]));
        expect_denial(RUN(world, .argv = ARGS("cat", made[i])), "out of bounds");
    }
    run_wait(run);
    for (size_t i = 0; i < ARRAY_LEN(made); i++)
        expect_file(run, made[i], NULL);
}

Test(baseline, a_shared_name_in_tmp_is_out_of_bounds)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_mark(world, "@name@", "/tmp/%s.txt", path_base(world->root));
    struct run *run = RUN(world, .shell = "umask 077; echo a >@name@");
    expect_denial(run, "@name@: out of bounds");
    expect_file(run, "@name@", NULL);
}

Test(baseline, folders_above_open_and_their_files_do_not)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@root@/file", "hush");
    world_write(world, "@ws@-old/file", "hush");
    expect_clean(RUN(world, .shell = "while [ $PWD != / ]; do cd .. && : <. || exit; done"), "");
    expect_clean(RUN(world, .shell = "ls .."), "project\n");
    struct run *run = RUN(world, .shell = "cat ../file @ws@-old/file");
    expect_out(run, "");
    expect_denial(run, "read @root@/file: out of bounds");
    expect_denial(run, "read @ws@-old/file: out of bounds");
}

Test(baseline, the_home_its_dotfiles_and_the_workspace_may_be_links)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *env = ARGS("HOME=@root@/home-link");

    world_symlink(world, "@root@/home-link", "home");
    world_symlink(world, "@root@/project-link", "project");
    world_symlink(world, "@home@/.gitconfig", "dotfiles/gitconfig");
    world_write(world, "@home@/dotfiles/gitconfig", "[include]\npath = @out@/identity\n");
    world_write(world, "@out@/identity", "[user]\nname = A\n");
    world_write(world, "@home@/.aws/credentials", "hush");
    world_symlink(world, "@home@/.config/git/ignore", "@home@/.aws/credentials");
    expect_clean(RUN(world, .env = env, .options = ARGS("--workspace", "@root@/project-link"),
                     .shell = "git config user.name >@root@/project-link/name && cat name"),
                 "A\n");
    struct run *run = RUN(world, .env = env, .shell = "cat ~/.config/git/ignore");
    expect_out(run, "");
    expect_denial(run, ".aws/credentials");
}

Test(baseline, a_credential_store_takes_a_grant_that_names_it)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "cat ~/notes ~/.aws/credentials";

    world_write(world, "@home@/notes", "notes ");
    world_write(world, "@home@/.aws/credentials", "hush");
    struct run *run = RUN(world, .options = ARGS("--allow-read", "@home@"), .shell = line);
    expect_out(run, "notes ");
    expect_denial(run, ".aws/credentials");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "@home@", "--allow-read", "@home@/.aws"), .shell = line),
                 "notes hush");
}

/* Yarn reads its settings this way, and stops at any error. */
Test(baseline, settings_with_a_token_look_absent_to_whoever_asks_first)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "node -p 'f = os.homedir() + \"/.npmrc\"; fs.existsSync(f) && fs.readFileSync(f, \"utf8\")'";

    world_write(world, "@home@/.npmrc", "_auth=hush");
    expect_clean(RUN(world, .shell = line), "false\n");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "@home@/.npmrc"), .shell = line), "_auth=hush\n");
}

Test(baseline, a_private_authority_is_readable)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line =
        "python3 -c 'import ssl; print(len(ssl.create_default_context(cafile=\"@out@/ca.pem\").get_ca_certs()))'";

    run_setup(world, "for f in /etc/ssl/certs/*.pem; do cp $f @out@/ca.pem; break; done");
    expect_denial(RUN(world, .shell = line), "ca.pem");
    expect_clean(RUN(world, .env = ARGS("SSL_CERT_FILE=@out@/ca.pem"), .shell = line), "1\n");
}

Test(baseline, tokens_stay_out_of_the_environment)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *env = ARGS("GITHUB_TOKEN=hush", "https_proxy=http://me:hush@proxy", "COLOUR=blue");
    struct run *run = RUN(world, .env = env, .shell = "env; cat /proc/$PPID/environ");

    expect_out_has(run, "COLOUR=blue");
    expect_out_lacks(run, "hush");
    expect_clean(RUN(world, .env = env, .options = ARGS("--env", "GITHUB_TOKEN"), .shell = "echo $GITHUB_TOKEN"),
                 "hush\n");
}

Test(baseline, a_cache_lasts_and_is_one_workspaces)
{
    struct world *world = world_new(VARIANT_USER);

    expect_clean(RUN(world, .shell = "mkdir -p $XDG_CACHE_HOME && echo kept >$XDG_CACHE_HOME/file"), "");
    expect_clean(RUN(world, .shell = "cat $XDG_CACHE_HOME/file"), "kept\n");
    expect_clean(RUN(world, .folder = "@out@", .shell = "! test -e $XDG_CACHE_HOME/file"), "");
    expect_clean(RUN(world, .env = ARGS("HOME=/nonexistent"), .shell = "mkdir -p $XDG_CACHE_HOME/a"), "");
}
