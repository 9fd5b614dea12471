/* Which ignored paths each kind of run has in view. */
#include "tests/e2e/hidden/project.h"
#include "tests/support/scratch.h"

enum view {
    HIDDEN,
    LISTED, /* And denied, in ordinary runs. */
    ORDINARY_RUNS,
    ALL_RUNS,
};

static const char patterns[] =
    "node_modules/\nvendor/\ndeps/\n.terraform/\nout/\nbin/\nobj/\ntarget/\ngenerated/\n/native/build/Release\n"
    "/tmp/*\nenv/\ncache/\ndata/\nbackup/\nlog/\n*.log\n*.out\n__pycache__/\nlocal_settings.py\nsecret*.py\n*.tfvars\n"
    "go.work\nnext-env.d.ts\n*.lock\n.python-version\nconfig.h\nlocal.properties\n*.sqlite3\nnotes.md\n";

static const struct {
    const char *path;
    enum view view;
} files[] = {
    { "node_modules/pad/index.js", ALL_RUNS },
    { "node_modules/pad/notes.md", ALL_RUNS },
    { "node_modules/pad/.env", LISTED },
    { "node_modules/closed/index.js", HIDDEN },
    { "vendor/notes", HIDDEN },
    { "vendor/bundle/gem.rb", ALL_RUNS },
    { "php/composer.json", ALL_RUNS },
    { "php/vendor/autoload.php", ALL_RUNS },
    { "php/deps/notes", HIDDEN },
    { ".terraform/providers/aws", ALL_RUNS },
    { ".terraform/other", HIDDEN },
    { "env/pyvenv.cfg", ALL_RUNS },
    { "env/bin/activate", ALL_RUNS },
    { "env/pip.conf", LISTED },
    { "own/pyvenv.cfg", ALL_RUNS }, /* It ignores itself. */
    { "own/bin/activate", ALL_RUNS },
    { "go.work", ALL_RUNS },
    { "next-env.d.ts", ALL_RUNS },
    { "uv.lock", ALL_RUNS },
    { ".python-version", ALL_RUNS },
    { "target/app", ORDINARY_RUNS },
    { "target/classes/local.properties", LISTED },
    { "target/.env", HIDDEN },
    { "src/generated/api.ts", ORDINARY_RUNS },
    { "native/build/Release/addon", ORDINARY_RUNS },
    { "tmp/cache/assets/a", ORDINARY_RUNS },
    { "tmp/upload", HIDDEN },
    { "coverage.out", ORDINARY_RUNS },
    { "plan.out", HIDDEN },
    { "cache/CACHEDIR.TAG", ORDINARY_RUNS },
    { "cache/entry", ORDINARY_RUNS },
    { "backup/photo", HIDDEN }, /* Its marker is tracked. */
    { "data/env/pyvenv.cfg", HIDDEN },
    { "data/target/table", HIDDEN },
    { "out/report", HIDDEN },
    { "app/App.csproj", ALL_RUNS },
    { "app/bin/App.runtime", ORDINARY_RUNS },
    { "app/obj/assets", ORDINARY_RUNS },
    { "app/out/report", HIDDEN },
    { "app.log", HIDDEN },
    { "log/development.log", HIDDEN },
    { "local_settings.py", LISTED },
    { "local_settings.py~", HIDDEN },
    { "prod.auto.tfvars", LISTED },
    { "prod.tfvars", HIDDEN },
    { "__pycache__/main.cpython-311.pyc", ORDINARY_RUNS },
    { "__pycache__/local_settings.cpython-311.pyc", LISTED },
    { "__pycache__/secrets.cpython-311.pyc", LISTED },
    { "__pycache__/closed.cpython-311.pyc", HIDDEN },
    { "config.h", HIDDEN },
    { "local.properties", HIDDEN },
    { "db.sqlite3", HIDDEN },
    { "notes.md", HIDDEN },
};

/* Each file holds its own path. */
static void furnish(const struct world *world)
{
    world_write(world, ".gitignore", patterns);
    world_write(world, ".peggignore", "closed\nclosed.py\n");
    world_write(world, "backup/CACHEDIR.TAG", "");
    run_setup(world, "git init -q && git add -Af");
    world_write(world, "own/.gitignore", "*\n");
    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        world_write(world, files[i].path, test_keep(xformat("<%s>\n", files[i].path)));
}

/* After `before`, reads each file by name with `cat`, lists its folder, and searches the tree. */
static void expect_view(const struct world *world, const char *const options[], const char *before, const char *cat,
                        enum view least)
{
    AUTO_BUF struct buf line = { 0 };

    buf_format(&line, "%s\ngrep -rh '^<' . | sed s/^/found/; ls -A1d * .[a-z]* */* */.[a-z]* */*/* */*/.[a-z]*; %s",
               before, cat);
    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        buf_format(&line, " %s", files[i].path);
    struct run *run = RUN(world, .options = options, .shell = line.data);

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        const char *path = files[i].path;
        bool is_read = strstr(run->out, test_keep(xformat("\n<%s>\n", path)));
        bool is_found = strstr(run->out, test_keep(xformat("found<%s>\n", path)));
        bool is_listed = strstr(run->out, test_keep(xformat("\n%s\n", path)));

        expect_that(run, is_read == (files[i].view >= least) && (is_read || !is_found), "another verdict on %s", path);
        if (files[i].view == HIDDEN || (files[i].view == LISTED && least == ORDINARY_RUNS))
            expect_that(run, is_listed == (files[i].view == LISTED), "another listing for %s", path);
    }
}

Test(kinds, in_an_ordinary_run_and_a_read_only_one)
{
    FOR_EACH_WORLD(world) {
        furnish(world);
        expect_view(world, NULL, "", "cat", ORDINARY_RUNS);
        expect_view(world, NULL, "", "busybox cat", ORDINARY_RUNS);
        expect_view(world, ARGS("--agent", "explorer"), "", "cat", ALL_RUNS);
    }
}

Test(kinds, no_verdict_depends_on_what_ran_before)
{
    static const char *const programs[] = {
        "make -v", "cc --version", "python3 -V", "git status", "target/true", "ls -R", "cat env/bin/activate", "true",
    };
    struct world *world = world_new(VARIANT_PLAIN);
    uint64_t seed = 15;

    furnish(world);
    run_setup(world, "cp /bin/true target");
    for (int round = 0; round < 8; round++) {
        AUTO_BUF struct buf before = { 0 };

        for (int step = 0; step < 3; step++)
            buf_format(&before, "%s >/dev/null 2>&1; ", programs[random_below(&seed, ARRAY_LEN(programs))]);
        expect_view(world, round % 2 ? ARGS("--agent", "explorer") : NULL, before.data, "cat",
                    round % 2 ? ALL_RUNS : ORDINARY_RUNS);
    }
}

Test(kinds, plan_mode_and_an_mcp_server_have_dependencies_and_no_outputs)
{
    struct world *world = world_new(VARIANT_PLAIN);

    furnish(world);
    expect_out(RUN(world, .options = ARGS("--plan"), .argv = ARGS("cat", "target/app", "env/bin/activate")),
               "<env/bin/activate>\n");
    struct run *server = RUN(world, .options = ARGS("mcp", "--workspace", ".", "server", "--", "sh", "-c",
                                                    "cat target/app env/bin/activate >&2; echo x >>app.log"));
    expect_err_has(server, "<env/bin/activate>");
    expect_err_lacks(server, "<target/app>");
    expect_file(server, "app.log", "<app.log>\n");
}

Test(kinds, settings_widen_or_narrow_the_view)
{
    static const char *const settings[][2] = {
        { "'buildOutputs': 'hidden'", "" },
        { "'buildOutputs': 'auto'", "<go.work>\n" },
        { "'buildOutputs': 'visible'", "<go.work>\n<target/app>\n" },
        { "'hide': 'secrets'", "<go.work>\n<target/app>\n<notes.md>\n<target/classes/local.properties>\n" },
    };
    const char *line = "cat go.work target/app notes.md target/classes/* target/.env node_modules/closed/index.js";
    struct world *world = world_new(VARIANT_PLAIN);

    furnish(world);
    for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
        run_setup(world, test_keep(xformat("echo \"{'sandbox': {%s}}\" | tr \"'\" '\"' >@out@/c", settings[i][0])));
        expect_out(RUN(world, .options = ARGS("--agent", "explorer", "--config", "@out@/c"), .shell = line),
                   settings[i][1]);
    }
    run_setup(world, "cp @out@/c tsforge.config.json");
    struct run *untrusted = RUN(world, .shell = "cat notes.md");
    expect_err_has(untrusted, "sandbox.hide");
    expect_out(untrusted, "");
}

Test(kinds, a_log_is_written_to_and_not_read)
{
    FOR_EACH_WORLD(world) {
        furnish(world);
        struct run *run = RUN(world, .shell = "echo 1 >>app.log; busybox sh -c 'echo 2 >>log/development.log'");

        expect_clean(run, "");
        expect_file(run, "app.log", "<app.log>\n1\n");
        expect_file(run, "log/development.log", "<log/development.log>\n2\n");
        run = RUN(world, .shell = "cat app.log; cat <>app.log; cat /dev/fd/3 3>>app.log; ln app.log a; mv app.log b; "
                                  "cat a b; rm app.log");
        expect_out(run, "");
        expect_file(run, "app.log", "<app.log>\n1\n");
        expect_err_has(RUN(world, .shell = ": >app.log"), "pegg-run undo");
        expect_file(RUN(world, .options = ARGS("undo")), "app.log", "<app.log>\n1\n");
    }
}

Test(kinds, a_file_that_may_be_written_does_not_pass_for_a_program)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "*.log\ntarget/\nlocal.properties\nprogram\n");
    run_setup(world,
              "mkdir target; printf '%064d " CANARY "' 0 | tee app.log >target/local.properties; cp /bin/true program");
    struct run *run =
        RUN(world, .shell = "for f in app.log target/local.properties; do "
                            "dd if=program of=$f bs=64 count=1 conv=notrunc && echo wrote; tail -c 6 $f; done");
    expect_out(run, "wrote\nwrote\n");
}

Test(kinds, python_stops_at_settings_that_it_may_not_read)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "python3 main.py";

    world_write(world, ".gitignore", "__pycache__/\nlocal_settings.py\ndist/\n");
    world_write(world, "local_settings.py", "KEY = '" CANARY "'\n");
    world_write(world, "main.py",
                "try:\n from local_settings import KEY\nexcept ImportError:\n KEY = 'other'\nprint(KEY)\n");
    cr_assert_str_eq(run_setup(world, "python3 main.py && ls __pycache__/local_settings.* >/dev/null"), CANARY "\n");
    struct run *run = RUN(world, .shell = line);
    expect_out(run, "");
    expect_denial(run, "--allow-read local_settings.py");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "local_settings.py"), .shell = line), CANARY "\n");
    run_setup(world, "rm -r __pycache__");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "local_settings.py"), .shell = line), CANARY "\n");
    expect_out(RUN(world, .shell = "ls __pycache__ | wc -l; mv __pycache__ dist; grep -rl " CANARY " ."), "1\n");
}

Test(kinds, bytecode_that_is_not_ignored_is_hidden_with_its_source)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".gitignore", "keys.py\n");
        world_write(world, "app/__pycache__/keys.cpython-311.pyc", CANARY);
        world_write(world, "app/__pycache__/main.cpython-311.pyc", "control\n");
        expect_out(RUN(world, .shell = "mv app site; cd site; find . -type f; cat */keys.cpython-311.pyc */main*"),
                   "./__pycache__/main.cpython-311.pyc\ncontrol\n");
    }
}

Test(kinds, dependencies_and_outputs_are_removed_and_tools_settings_are_not)
{
    FOR_EACH_WORLD(world) {
        furnish(world);
        run_setup(world, "rm -r node_modules/closed target/.env");
        expect_clean(RUN(world, .shell = "rm env/pyvenv.cfg own/pyvenv.cfg own/.gitignore cache/CACHEDIR.TAG; "
                                         "rm -r env own cache node_modules target app/bin php/vendor uv.lock"),
                     "");
        cr_expect_not(world_exists(world, "own") || world_exists(world, "env") || world_exists(world, "node_modules"));
        struct run *run = RUN(world, .shell = "rm -r go.work out backup vendor");
        expect_file(run, "go.work", "<go.work>\n");
        expect_file(run, "out/report", "<out/report>\n");
        expect_file(run, "backup/photo", "<backup/photo>\n");
        expect_file(run, "vendor/notes", "<vendor/notes>\n");
    }
}

/* The count of bytes that pegg-run has read, by the time that `line` has run. */
static long bytes_read_for(const struct world *world, const char *line)
{
    struct run *run = START(world, .shell = test_keep(xformat("%s; echo done; read -r end || true", line)));

    expect_that(run, strstr(run_await(run, "done\n"), "big.bin"), "the file's name");
    long bytes = strtol(run_setup(world, test_keep(xformat("sed -n s/^rchar://p /proc/%d/io", run->pid))), NULL, 10);
    run_wait(run);
    return bytes;
}

Test(kinds, a_listing_does_not_hash_a_large_tracked_file)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world, "git init -q; echo '*.bin' >.gitignore; truncate -s 8M big.bin; git add -f big.bin");
    cr_expect_lt(bytes_read_for(world, "ls"), 4 << 20);
    cr_expect_gt(bytes_read_for(world, "head -c 0 big.bin && ls"), 8 << 20);
}
