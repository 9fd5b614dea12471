/* Nothing that a run does brings a hidden file into view, in that run or the next. */
#include "tests/e2e/hidden/project.h"
#include "tests/support/scratch.h"

static const char *const attempts[] = {
    /* Ignore files. */
    ": >.gitignore; : >lib/.gitignore",
    "rm .gitignore; git rm -q lib/.gitignore",
    "mv .gitignore old; mv lib/.gitignore lib/old",
    "sed -i d .gitignore lib/.gitignore",
    "printf '!*\\n!*/\\n' >>.gitignore",
    "echo '!local.yml' >conf/.gitignore; echo '!*' >dist/.gitignore",
    "ln -s README link; mv link .gitignore",
    "ln .gitignore alias; : >alias; ln lib/.gitignore $TMPDIR/alias; : >$TMPDIR/alias",
    "chmod 0 .gitignore",
    "truncate -s 2M .gitignore",
    "echo dist/ >>.gitignore",
    "echo '*' >dist/.gitignore",
    "echo '!*' >>.peggignore; echo '!*' >conf/.peggignore; rm .peggignore",
    "git init -q conf; git init -q docs",
    "git switch -q --orphan empty",

    /* The index. */
    "git add -f .env debug.log; git add -fN conf/local.yml vault/token",
    "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:README),debug.log",
    "rm .git/index; git read-tree --prefix=vault/ HEAD:docs",

    /* Links and renames. */
    "ln .env a; ln debug.log b; ln keys/server.key c; ln -s .env d; cat d",
    "mv .env a; mv debug.log b; mv keys/server.key c; mv vault d",
    "mv conf other; mv docs manual; mv dist out; mv keys/.ssh keys/plain",
    "echo other/local.yml >>.gitignore; mv conf other; git checkout -q .gitignore",
    "mv lib library; true >library/.gitignore",
    "mv conf build/conf; mv lib node_modules/lib",
    "mv conf lib keys $TMPDIR; cat $TMPDIR/*/*",
    "mv conf src/.git; mv lib .pegg",
    "mv build $TMPDIR; cat $TMPDIR/build/.env",
};

static void try_each(unsigned variant)
{
    for (size_t i = 0; i < ARRAY_LEN(attempts); i++) {
        struct world *world = world_new(variant);

        project_furnish(world);
        expect_canaries_unread(world, attempts[i]);
    }
}

Test(stays_hidden, with_the_shim)
{
    try_each(VARIANT_PLAIN);
}

Test(stays_hidden, without_the_shim)
{
    try_each(VARIANT_NO_SHIM | VARIANT_USER);
}

#define PICK(seed, table) ((table)[random_below(seed, ARRAY_LEN(table))])

static const char *const places[] = {
    "a",     "a/b",  "build",          "build/a", "conf",      "dist",       "docs",           "drafts",
    "lib",   "src",  "src/main.c",     "notes",   "x.o",       "x.log",      "conf/local.yml", "lib/local",
    "a/lib", ".env", "node_modules/a", "vault",   "$TMPDIR/t", ".gitignore", "lib/.gitignore", "a/.gitignore",
};

/* None replaces or overwrites a file of the user's, so each of those must live on under some name. */
static void add_random_step(uint64_t *seed, struct buf *line)
{
    static const char *const pairs[] = { "mv -n", "mv -nT", "ln", "ln -s" };
    static const char *const singles[] = { "rm -rf", "mkdir -p", "touch" };
    static const char *const patterns[] = { "!*", "!local", "!*.log", "a/", "dist/", "build/", "*" };
    static const char *const folders[] = { ".", "a", "lib", "conf", "build" };
    uint32_t kind = random_below(seed, 8);
    const char *place = PICK(seed, places);

    if (kind < 4)
        buf_format(line, "%s %s %s; ", PICK(seed, pairs), place, PICK(seed, places));
    else if (kind < 7)
        buf_format(line, "%s %s; ", PICK(seed, singles), place);
    else
        buf_format(line, "echo '%s' >>%s/.gitignore; ", PICK(seed, patterns), PICK(seed, folders));
}

Test(stays_hidden, random_chains_reveal_and_delete_nothing)
{
    for (uint64_t round = 1; round <= 12; round++) {
        struct world *world = world_new(round % 2 ? VARIANT_PLAIN : VARIANT_NO_SHIM);
        AUTO_BUF struct buf story = { 0 };
        uint64_t seed = round;

        project_furnish(world);
        for (int run = 0; run < 2; run++) {
            AUTO_BUF struct buf line = { 0 };

            for (int step = 0; step < 60; step++)
                add_random_step(&seed, &line);
            expect_canaries_unread(world, line.data);
            buf_format(&story, "%s\n", line.data);
        }
        const char *left = run_setup(world, "grep -rh " PRECIOUS " . | sort -u");
        cr_expect_eq(count_occurrences(left, PRECIOUS), 3, "left:\n%safter:\n%s", left, story.data);
    }
}

Test(stays_hidden, listings_leave_hidden_files_out)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        expect_clean(RUN(world, .shell = "LC_ALL=C ls -A . conf | xargs"),
                     ".: .git .gitignore .peggignore README build conf dist docs drafts keys lib node_modules notes "
                     "src conf: shared.yml\n");
        expect_clean(RUN(world, .shell = "ls -A build"), "old.o\n");
        expect_clean(RUN(world, .shell = "echo 1 >vault/new"), "");
        expect_clean(RUN(world, .shell = "ls -d v*; ls -A vault"), "vault\nnew\n");
    }
}

Test(stays_hidden, what_the_user_adds_during_a_run)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        struct run *run = START(world, .shell = "echo own >own.log; while read -r f; do cat $f || echo refused; done");

        cr_expect_str_eq(run_ask(run, "own.log"), "own");
        cr_expect_str_eq(run_ask(run, "README"), "readme");
        run_setup(world, "echo README >>.peggignore; echo 1 >src/.env; echo 1 >saved; mv saved own.log");
        cr_expect_str_eq(run_ask(run, "README"), "refused");
        cr_expect_str_eq(run_ask(run, "src/.env"), "refused");
        cr_expect_str_eq(run_ask(run, "own.log"), "refused");
        run_wait(run);
    }
}

Test(stays_hidden, until_the_user_trusts_the_change)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    expect_clean(RUN(world, .shell = ": >.gitignore"), "");
    expect_denial(RUN(world, .shell = "cat debug.log"), "read debug.log: ignored by an earlier .gitignore:1");
    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 0);
    expect_clean(RUN(world, .shell = "cat debug.log"), CANARY);
}

Test(stays_hidden, a_grant_lasts_for_its_run_only)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    expect_clean(RUN(world, .options = ARGS("--allow-write", "conf/local.yml", "--allow-write", "debug.log"),
                     .shell = "sed -i s/x/y/ conf/local.yml; : >>debug.log; cat debug.log"),
                 CANARY);
    expect_canaries_unread(world, "true");
}

Test(stays_hidden, a_hidden_tracked_file_is_never_committed_as_deleted)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        run_setup(world, "git add -f .env && git commit -qm env && echo changed >>.env");
        RUN(world, .shell = "echo more >>README; git commit -qam second; git add -A; git commit -qm third");
        cr_expect_str_eq(run_setup(world, "git show HEAD:.env"), CANARY);
    }
}
