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
        run_setup(world, "echo added >env2/package");
        expect_clean(RUN(world, .options = ARGS("--agent", "explorer"), .shell = "cat env2/package"), "added\n");
    }
}
