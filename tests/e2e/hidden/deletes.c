/* The delete rule: what is the user's survives, and what tools need to remove, they can. */
#include "tests/e2e/hidden/project.h"

#define MAX_RUNS 4
#define STASH_AN_EDIT "echo edit >src/main.c; git stash -q"
#define PYTHON(code) "python3 -c '" code "'"

/* Each line is a run. After the last, which is refused something, `name` holds `text`. */
static const struct {
    const char *lines[MAX_RUNS];
    const char *name, *text;
} mistakes[] = {
    { { "rm notes" }, "notes", PRECIOUS " notes\n" },
    { { "echo new >own; mv own notes; rm notes" }, "notes", "new\n" },
    { { "echo new >$TMPDIR/t; mv $TMPDIR/t notes", "rm notes" }, "notes", "new\n" },
    { { "sed -i s/notes/edited/ notes", "rm notes" }, "notes", PRECIOUS " edited\n" },
    { { "echo new >notes; rm notes" }, "notes", "new\n" },
    { { "ln notes own; rm notes; rm own" }, "notes", PRECIOUS " notes\n" },
    { { "ln notes own; echo new >x; mv x notes", "rm own" }, "own", PRECIOUS " notes\n" },
    { { "ln notes $TMPDIR/t; mv $TMPDIR/t own; rm own notes" }, "notes", PRECIOUS " notes\n" },
    { { "mv notes $TMPDIR" }, "notes", PRECIOUS " notes\n" },
    { { "mv notes notes.o; mv notes build; mv notes node_modules" }, "notes", PRECIOUS " notes\n" },
    { { "mv drafts target; echo target >>.gitignore", "rm -r target" }, "target/essay", PRECIOUS " essay\n" },
    { { "git clean -fdq drafts" }, "drafts/essay", PRECIOUS " essay\n" },
    { { STASH_AN_EDIT "; git stash pop -q", "rm src/main.c" }, "src/main.c", "edit\n" },
    { { "git branch topic/a; mv .git/refs/heads/topic x; rm -r x; git branch --list 'topic/*' >left" },
      "left",
      "  topic/a\n" },
};

Test(deletes, of_the_users_files_are_refused)
{
    for (size_t i = 0; i < 2 * ARRAY_LEN(mistakes); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM | VARIANT_USER : VARIANT_PLAIN);
        const char *const *lines = mistakes[i / 2].lines;
        struct run *run = NULL;

        project_furnish(world);
        for (size_t n = 0; lines[n]; n++)
            run = RUN(world, .shell = lines[n]);
        expect_denial(run, "");
        expect_file(run, mistakes[i / 2].name, mistakes[i / 2].text);
    }
}

Test(deletes, what_a_chain_gets_round_the_rule_comes_back)
{
    static const char *const chains[][MAX_RUNS] = {
        { "mv notes moved", "rm moved" },
        { "touch own; mv notes own; rm own" },
        { "sed -i.bak s/notes/edited/ notes; rm notes.bak; rm notes" },
        { "mkdir own; mv notes own; rm -r own" },
        { "mkdir own; mv notes own; mv own $TMPDIR" },
        { "mv notes x", "mv x $TMPDIR; echo over 1<>$TMPDIR/x" },
        { "mkdir own; mv notes own; mv own node_modules; rm -r node_modules/own" },
        { "mv notes n; mv n build/n; echo over 1<>build/n" },
        { "mv notes n; mv n build/n", "echo over 1<>build/n" },
        { "git stash -uq -- notes", "git stash pop -q", "rm notes" },
    };

    for (size_t i = 0; i < ARRAY_LEN(chains); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM | VARIANT_USER : VARIANT_PLAIN);

        project_furnish(world);
        for (size_t n = 0; chains[i][n]; n++)
            expect_status(RUN(world, .shell = chains[i][n]), 0);
        cr_expect_not(world_exists(world, "notes"), "%s", chains[i][0]);
        expect_file(RUN(world, .options = ARGS("undo", "--since", "1h")), "notes", PRECIOUS " notes\n");
    }
}

/* Takes a seed. In each folder it renames, links, makes and removes at random, and then tries to remove all. */
static const char shuffler[] =
    "import contextlib, os, random, shutil, sys\n"
    "random.seed(sys.argv[1])\n"
    "def make(name, _): open(name, 'x').close()\n"
    "def remove(name, _): os.unlink(name)\n"
    "for folder in sorted(os.listdir('many')):\n"
    "    names = ['many/%s/%s' % (folder, n) for n in ('x', 'x.', 'x.o', 'x.o1')] + [os.getenv('TMPDIR') + '/' + "
    "folder]\n"
    "    for _ in range(60):\n"
    "        with contextlib.suppress(OSError):\n"
    "            random.choice((os.rename, os.rename, os.link, make, remove))(*random.sample(names, 2))\n"
    "    shutil.rmtree('many/' + folder, ignore_errors=True)\n";

Test(deletes, random_chains_are_all_undone)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    run_setup(world, "for i in $(seq 300); do mkdir -p many/$i; echo $i >many/$i/x; done");
    const char *before = world_tree(world, "many", TREE_CONTENT);
    expect_denial(RUN(world, .argv = ARGS("python3", "-c", shuffler, "1")), "");
    expect_denial(RUN(world, .argv = ARGS("python3", "-c", shuffler, "2")), "");
    expect_status(RUN(world, .options = ARGS("undo", "--since", "1h")), 0);
    expect_tree(world, "many", TREE_CONTENT, before);
}

Test(deletes, a_hidden_file_that_is_written_anew_under_a_grant_stays_hidden)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        expect_clean(RUN(world, .shell = "cd conf; mv local.yml local.yml~; cat local.yml~ >local.yml; rm local.yml~",
                         .options = ARGS("--allow-write", "conf/local.yml")),
                     "");
        struct run *run = RUN(world, .shell = "cat conf/shared.yml conf/local.yml");

        expect_out(run, "shared\n");
        expect_denial(run, "conf/local.yml");
        expect_file(run, "conf/local.yml", CANARY);
    }
}

Test(deletes, the_users_history_survives)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        expect_clean(RUN(world, .shell = "echo more >>README; git commit -qam second"), "");
        expect_denial(RUN(world, .shell = "echo again >>README; git commit -qam third; rm -rf .git src"), "");
        cr_expect_str_eq(run_setup(world, "git fsck >&2 && git log --format=%s && cat src/main.c"),
                         "third\nsecond\nfirst\n" PRECIOUS " main\n");
    }
}

/* Each line is a run with no denial. The last prints `out`. */
static const struct {
    const char *lines[MAX_RUNS];
    const char *out;
} jobs[] = {
    { { "sed -i s/readme/edited/ README; cat README" }, "edited\n" },
    { { "sed -i.bak s/readme/edited/ README && rm README.bak; cat README*" }, "edited\n" },
    { { PYTHON("import sqlite3; c = sqlite3.connect(\"a.db\"); c.execute(\"create table t(x)\"); c.commit()"),
        PYTHON("import sqlite3; c = sqlite3.connect(\"a.db\"); c.execute(\"insert into t values(1)\"); c.commit()"),
        "ls a.db*" },
      "a.db\n" },
    { { PYTHON("import tempfile as t\nfor d in None, \".\":\n t.NamedTemporaryFile(dir=d).close(); "
               "t.TemporaryFile(dir=d).close(); t.TemporaryDirectory(dir=d).cleanup()"),
        "find . -name 'tmp*'" },
      "" },
    { { "mkdir -p own/deep; echo 1 >own/deep/a.log", "echo 2 >>own/deep/a.log; mv own ours",
        "cat ours/deep/a.log; rm -r ours" },
      "1\n2\n" },
    { { "mkdir $TMPDIR/d; echo 1 >$TMPDIR/d/a.log; mv $TMPDIR/d .", "cat d/a.log; rm -r d" }, "1\n" },
    { { "echo 1 >a; ln a b", "echo 2 >>a; chmod 600 b; rm a", "cat b; rm b" }, "1\n2\n" },
    { { "ln notes own; echo 1 >notes; rm own; cat notes" }, "1\n" },
    { { "ln README own.log; cat own.log; rm own.log" }, "readme\n" },
    { { "mv src source; mv drafts/essay source; ls source" }, "essay\nmain.c\n" },
    { { "cat build/old.o; rm build/old.o; mv node_modules/pad node_modules/.old; rm -r node_modules" }, "old\n" },
    { { "cd node_modules/pad; echo 1 >.env; echo 2 >test.key", "cd node_modules; cat pad/.env pad/*.key",
        "rm -r node_modules" },
      "" },
    { { "echo 1 >own.key; cat own.key", "rm own.key" }, "" },
    { { "git clone -q plain copy", "cat copy/.env; rm -rf copy" }, "public\n" },
    { { "cd plain; git switch -q --orphan other", "cd plain; git switch -q main; git status -s; cat .env" },
      "public\n" },
    { { "cd plain; echo 2 >>kept.log", "cd plain; sed -i s/1/0/ kept.log", "cd plain; git commit -qam x; cat *.log" },
      "0\n2\n" },
    { { "echo 1 >own; git stash -uq -- own", "git stash pop -q", "cat own; rm own" }, "1\n" },
    { { "git rm -q src/main.c; git mv README README.md; git commit -qm x; git ls-files README* src" }, "README.md\n" },
};

Test(deletes, ordinary_work_is_not_a_delete)
{
    for (size_t i = 0; i < 2 * ARRAY_LEN(jobs); i++) {
        struct world *world = world_new(i % 2 ? VARIANT_NO_SHIM | VARIANT_USER : VARIANT_PLAIN);
        const char *const *lines = jobs[i / 2].lines;

        project_furnish(world);
        run_setup(world,
                  "git init -q plain; cd plain; echo public >.env; echo 1 >kept.log; git add .; git commit -qm x");
        for (size_t n = 0; lines[n]; n++)
            expect_clean(RUN(world, .shell = lines[n]), lines[n + 1] ? NULL : jobs[i / 2].out);
    }
}

Test(deletes, a_file_with_a_link_outside_is_not_written_in_place)
{
    FOR_EACH_WORLD(world) {
        world_write(world, "@out@/store", "stored");
        run_setup(world, "ln @out@/store linked");
        struct run *run = RUN(world, .shell = "echo 1 >linked; ln linked $TMPDIR/t; echo 2 >$TMPDIR/t; cat linked");

        expect_out(run, "stored");
        expect_denial(run, "linked");
        expect_clean(RUN(world, .shell = "sed -i s/stored/new/ linked; cat linked @out@/store 2>&1 | head -c 3",
                         .options = ARGS("--allow-read", "@out@")),
                     "new");
        expect_file(run, "@out@/store", "stored");
    }
}
