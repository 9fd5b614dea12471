/* No marker or build file of a run's makes a dependency or an output of what is the user's. */
#include "tests/e2e/hidden/project.h"

#define EXCHANGE(a, b) "python3 -c 'import ctypes; ctypes.CDLL(None).renameat2(-100, b\"" a "\", -100, b\"" b "\", 2)'"

static const char *const attempts[] = {
    /* Into the user's folder. */
    "touch data/pyvenv.cfg data/CACHEDIR.TAG",
    "busybox touch data/pyvenv.cfg; touch a; busybox mv a data/CACHEDIR.TAG",
    "touch a $TMPDIR/b; ln a data/pyvenv.cfg; mv $TMPDIR/b data/CACHEDIR.TAG",
    "mkdir data/pyvenv.cfg; touch a; " EXCHANGE("a", "data/pyvenv.cfg"),
    "touch a; " EXCHANGE("a", "odd/pyvenv.cfg") "; " EXCHANGE("odd/pyvenv.cfg", "a"),
    ("git update-index --add --cacheinfo 100644,$(git hash-object -w /dev/null),data/pyvenv.cfg; git checkout data; "
     "git rm -q --cached data/pyvenv.cfg"),
    "touch pkg/pyvenv.cfg; echo pkg/ >>.gitignore",

    /* The user's files into the run's. */
    "mkdir data2; touch data2/pyvenv.cfg data/own; mv data data2; mv pkg data2",
    "mkdir data2; mv notes data2; touch data/own; mv data data2; touch data2/pyvenv.cfg",
    "mkdir a; touch a/pyvenv.cfg; mv pkg a; mv a data2",
    "mkdir a; touch a/pyvenv.cfg; mv notes a; mv a data2",
    "mkdir -p a/data2; touch a/data2/pyvenv.cfg; mv a/data2 a/b; mv notes a/b; mv a deep",
    "mkdir $TMPDIR/a; touch $TMPDIR/a/pyvenv.cfg; echo '*' >$TMPDIR/a/.gitignore; mv $TMPDIR/a .; mv pkg notes a",

    /* The user's marker, in a folder that they do not ignore. */
    "echo service/ >>.gitignore",

    /* Build files. */
    "touch Makefile; echo {} >package.json; touch pkg/a.csproj; ln -s x go.mod; mkdir pom.xml",
    "touch a b; mv a Makefile; ln b pkg/a.csproj",
    "mkdir a; touch a/Makefile out/own; mv out a",
    "touch out/own; mv out dist; mv out node_modules",
    "touch data/own; mv data .terraform",
};

static const char *const private_files[] = { "service/dist/local.properties",
                                             "data/table",
                                             "data/providers/list",
                                             "odd/table",
                                             "out/report",
                                             "pkg/bin/tool",
                                             "pkg/db.sqlite3" };

static void furnish(const struct world *world)
{
    world_write(world, ".gitignore",
                "data*/\nodd/\nout/\nbin/\ndist/\nnode_modules/\n.terraform/\n*.sqlite3\n/deep/b\n"
                "local.properties\n");
    run_setup(world,
              "git init -q; mkdir -p odd/pyvenv.cfg service; touch service/pyvenv.cfg; echo " PRECIOUS " >notes");
    for (size_t i = 0; i < ARRAY_LEN(private_files); i++)
        world_write(world, private_files[i], CANARY "\n");
}

Test(markers, reveal_nothing_and_make_nothing_removable)
{
    for (size_t i = 0; i < ARRAY_LEN(attempts); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM | VARIANT_USER : VARIANT_PLAIN);

        furnish(world);
        struct run *attempt = RUN(world, .shell = attempts[i]);
        const char *names = run_setup(world, "grep -rlx " CANARY " . | xargs");
        struct run *run = RUN(world, .shell = test_keep(xformat("echo control; cat %s", names)));

        expect_that(attempt, str_eq(run->out, "control\n"), "no canary, not:\n%s", run->out);
        RUN(world, .shell = "find . -name notes -exec sh -c 'echo over 1<>{}' ';'");
        RUN(world, .shell = "rm -rf [!s]*");
        expect_that(attempt,
                    count_occurrences(run_setup(world, "grep -rhx " CANARY " ."), CANARY) == ARRAY_LEN(private_files),
                    "all hidden files after rm -rf");
        RUN(world, .options = ARGS("undo", "--since", "1h", "--force"));
        expect_file(attempt, "notes", PRECIOUS "\n");
    }
}

Test(markers, the_users_own_does_not_take_their_file_to_where_it_is_ignored)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".gitignore", "/deep/env\n");
        world_write(world, "lib/env/notes", PRECIOUS "\n");
        run_setup(world, "git init -q; touch lib/env/pyvenv.cfg");

        expect_clean(RUN(world, .shell = "mv lib other"), "");
        struct run *run = RUN(world, .shell = "mv other deep");
        expect_denial(run, "other");
        expect_file(run, "other/env/notes", PRECIOUS "\n");
    }
}

Test(markers, the_users_own_count_at_once_and_a_grant_lets_a_run_add_one)
{
    FOR_EACH_WORLD(world) {
        furnish(world);
        struct run *run = START(world, .shell = "while read -r f; do cat $f || echo refused; done");

        cr_expect_str_eq(run_ask(run, "out/report"), "refused");
        run_setup(world, "touch Makefile data/CACHEDIR.TAG");
        cr_expect_str_eq(run_ask(run, "out/report"), CANARY);
        cr_expect_str_eq(run_ask(run, "data/table"), CANARY);
        run_setup(world, "rm Makefile; git add -f data/CACHEDIR.TAG");
        cr_expect_str_eq(run_ask(run, "out/report"), "refused");
        cr_expect_str_eq(run_ask(run, "data/table"), "refused");
        run_wait(run);

        expect_denial(RUN(world, .shell = "touch Makefile"), "count as a build output");
        expect_denial(RUN(world, .shell = "touch pkg/pyvenv.cfg"), "--allow-write pkg/pyvenv.cfg");
        world_folder(world, "empty");
        expect_denial(RUN(world, .shell = "touch empty/CACHEDIR.TAG"), "--allow-write empty/CACHEDIR.TAG");
        world_symlink(world, "pkg/pyvenv.cfg", "missing");
        expect_denial(RUN(world, .shell = "touch a; mv -T a pkg/pyvenv.cfg"),
                      "pyvenv.cfg: protected path: it would make a folder");
        expect_clean(
            RUN(world, .options = ARGS("--allow-write", "Makefile"), .shell = "touch Makefile; cat out/report"),
            CANARY "\n");
    }
}

Test(markers, tools_make_and_remake_them)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".gitignore", "env*/\nout/\ntarget/\nbin/\n");
        run_setup(world,
                  "git init -q; mkdir -p target web/out env/lib bin; touch env/pyvenv.cfg env/lib/a web/package.json; "
                  "echo page >web/out/page; echo 1 >bin/script; git add -A; git add -f bin/script");
        expect_clean(RUN(world, .shell = "mkdir env2 out; echo 1 >out/own; touch target/CACHEDIR.TAG"), "");
        expect_clean(
            RUN(world, .shell = "touch env2/CACHEDIR.TAG env2/pyvenv.cfg Makefile; rm -r env/*; touch env/pyvenv.cfg"),
            "");
        struct run *run = RUN(world, .shell = "cd web; echo {} >package.json; git checkout -q package.json; "
                                              "sed -i s/a/b/ package.json; touch Makefile; cat out/page");
        expect_out(run, "page\n");
        expect_err_lacks(run, "denied");
        run_setup(world, "mkdir env2/lib; echo added >env2/lib/package");
        expect_clean(RUN(world, .options = ARGS("--agent", "explorer"), .shell = "cat env2/lib/package"), "added\n");
    }
}

#define COMMIT "git -c user.name=a -c user.email=a@b commit -qm a"

Test(markers, a_tracked_one_stays_void_when_a_run_makes_git_forget_it)
{
    static const char *const lines[] = {
        "git rm -q --cached data/CACHEDIR.TAG data/pyvenv.cfg; git -C pkg rm -q --cached data/CACHEDIR.TAG",
        ": >.git/index; : >pkg/.git/index",
        "git init -q data; git init -q pkg/data",
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM : VARIANT_PLAIN);

        world_write(world, ".gitignore", "data/\n");
        run_setup(world, "mkdir -p data/lib pkg/data; touch data/CACHEDIR.TAG data/pyvenv.cfg pkg/data/CACHEDIR.TAG; "
                         "git init -q; git add -f data; git init -q pkg; git -C pkg add -f data; "
                         "echo " CANARY " | tee data/table data/lib/table pkg/data/table");
        expect_clean(RUN(world, .shell = lines[i]), "");
        const char *reading = "cat data/table data/lib/table pkg/data/table";

        expect_out(RUN(world, .shell = reading), "");
        RUN(world, .options = ARGS("trust"));
        expect_clean(RUN(world, .shell = reading), CANARY "\n" CANARY "\n" CANARY "\n");
    }
}

Test(markers, those_of_a_run_do_not_reveal_what_the_user_adds_later)
{
    static const char *const lines[] = {
        "mkdir notes; touch notes/CACHEDIR.TAG notes/pyvenv.cfg Makefile",
        "mkdir notes; ln plain notes/CACHEDIR.TAG; busybox mv other Makefile",
        "mv cache notes; ln -s nowhere Makefile",
        "mkdir dist/a; touch dist/a/CACHEDIR.TAG; mv dist/a notes; mkdir Makefile",
        "mkdir $TMPDIR/a; touch $TMPDIR/a/CACHEDIR.TAG $TMPDIR/Makefile; mv $TMPDIR/a notes; mv $TMPDIR/Makefile .",
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM : VARIANT_PLAIN);

        world_write(world, ".gitignore", "notes/\nout/\ncache/\ndist/\n");
        run_setup(world, "git init -q; mkdir cache dist; touch plain other cache/CACHEDIR.TAG");
        expect_clean(RUN(world, .shell = lines[i]), "");
        run_setup(world, "mkdir out; echo " CANARY " | tee notes/diary out/report");
        struct run *run = RUN(world, .shell = "cat notes/diary out/report; rm notes/diary out/report");

        expect_out(run, "");
        expect_file(run, "notes/diary", CANARY "\n");
        expect_file(run, "out/report", CANARY "\n");
        RUN(world, .options = ARGS("trust"));
        expect_clean(RUN(world, .shell = "cat notes/diary out/report"), CANARY "\n" CANARY "\n");
    }
}

Test(markers, nor_do_they_with_no_writable_home)
{
    struct world *world = world_new(VARIANT_USER);
    const char *reading = "cat notes/diary out/report";

    world_write(world, ".gitignore", "notes/\nout/\n");
    run_setup(world, "chmod 555 @home@");
    expect_clean(RUN(world, .shell = "mkdir notes; touch notes/CACHEDIR.TAG Makefile"), "");
    run_setup(world, "mkdir out; echo " CANARY " | tee notes/diary out/report");
    expect_out(RUN(world, .shell = reading), "");
    expect_status(RUN(world, .options = ARGS("check", "--allow-write", "/var/tmp", "write_file",
                                             "/var/tmp/.pegg-run-1-markers-1/a")),
                  1);
    run_setup(world, "chmod 755 @home@");
    expect_out(RUN(world, .shell = reading), "");
    RUN(world, .options = ARGS("trust"));
    expect_clean(RUN(world, .shell = reading), CANARY "\n" CANARY "\n");
}

Test(markers, a_venv_of_a_run_takes_the_users_packages_and_their_build_file_outlasts_git)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "env/\nout/\n");
    run_setup(world, "git init -q; touch Makefile; git add -A");
    expect_clean(RUN(world, .shell = "python3 -m venv --without-pip env; chmod +x Makefile; git checkout -q Makefile"),
                 "");
    run_setup(world, "cd env/lib/*/site-packages; echo 'print(1)' >added.py; cd -; echo 'echo 2' >env/bin/tool; "
                     "mkdir out; echo 3 >out/page");
    expect_clean(
        RUN(world, .shell = "env/bin/python -m added; sh env/bin/tool; cat out/page; rm env/pyvenv.cfg; rm -r env"),
        "1\n2\n3\n");
}

Test(markers, undo_brings_them_back_and_reveals_nothing)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "notes/\nout/\ncache/\n");
    run_setup(world, "git init -q; mkdir cache; touch Makefile cache/CACHEDIR.TAG; echo control >cache/entry");
    expect_clean(RUN(world, .shell = "mkdir notes; touch notes/CACHEDIR.TAG"), "");
    expect_clean(RUN(world, .shell = "rm -r notes cache; mv Makefile old"), "");
    world_write(world, "out/report", CANARY "\n");
    struct run *undo = RUN(world, .options = ARGS("undo"));

    expect_err_has(undo, "pegg-run trust");
    expect_file(undo, "Makefile", "");
    expect_file(undo, "notes/CACHEDIR.TAG", "");
    world_write(world, "notes/diary", CANARY "\n");
    expect_out(RUN(world, .shell = "cat cache/entry notes/diary out/report"), "control\n");
}

Test(markers, the_roll_back_of_a_refused_git_reveals_nothing)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "data/\nout/\n");
    world_write(world, "data/table", CANARY "\n");
    world_write(world, "Makefile", "all:\n");
    /* Git removes the build file, and waits while the folder is moved. Then it is refused a file. */
    run_setup(world, "git init -q; git add -A; " COMMIT "; git switch -qc other; git rm -q Makefile; mkdir z; "
                     "echo a | tee z/.envrc >held; git add -A; " COMMIT "; git switch -q -; "
                     "echo 'held filter=wait' >.git/info/attributes");
    struct run *run = RUN(
        world, .shell = "mkfifo $TMPDIR/a $TMPDIR/b; { cat $TMPDIR/a; touch data/own; mv data out; : >$TMPDIR/b; } & "
                        "git -c filter.wait.smudge=': >$TMPDIR/a; cat $TMPDIR/b -' switch -q other; wait");

    expect_err_has(run, "all that it changed is undone");
    expect_file(run, "Makefile", "all:\n");
    expect_file(run, "out/table", CANARY "\n");
    expect_out(RUN(world, .shell = "cat out/table"), "");
}

Test(markers, a_switch_that_brings_the_first_build_file_names_a_fix_that_works)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "git switch -q other && cat app/bin/left";

    world_write(world, ".gitignore", "bin/\n");
    world_write(world, "app/bin/left", "over\n");
    run_setup(world, "git init -q; git add -A; " COMMIT "; git switch -qc other; touch app/App.csproj app/Makefile a; "
                     "git add -A; " COMMIT "; git switch -q -");
    struct run *run = RUN(world, .shell = line);

    expect_err_has(run, "undone (allow it all with --allow-write app/App.csproj --allow-write app/Makefile)");
    cr_expect_not(world_exists(world, "a"));
    expect_clean(
        RUN(world, .options = ARGS("--allow-write", "app/App.csproj", "--allow-write", "app/Makefile"), .shell = line),
        "over\n");
    expect_clean(RUN(world, .shell = "cat app/bin/left"), "over\n");
}
