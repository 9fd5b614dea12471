/* What is hidden, a key or disposable in a tree that no run has touched. */
#include <pthread.h>
#include <stdatomic.h>

#include "ignore/watch.h"
#include "tests/unit/hidden/desk.h"

#define COMMIT "git init -q; git add -Af; git commit -qm x; "
#define GIT HIDDEN_BY_GITIGNORE
#define PEGG HIDDEN_BY_PEGGIGNORE
#define SECRET HIDDEN_BY_SECRETS_LIST

/* Each file is made by the test unless the set-up has made it. */
static const struct hiding_row {
    const char *setup, *name;
    enum hidden_by by;
    const char *option, *value;
} hiding_rows[] = {
    { "", ".env", .by = SECRET },
    { "", "a/.env.production", .by = SECRET },
    { "", ".env.example", .by = HIDDEN_NOT },
    { "", ".env/bin/activate", .by = HIDDEN_NOT },
    { "", ".aws/credentials", .by = SECRET },
    { "", "../elsewhere/.env", .by = SECRET, "--allow-read", "@out@" },
    { "echo '!.env' >.gitignore", ".env", .by = SECRET },
    { "echo .env >.gitignore; echo '!.env' >.peggignore", ".env", .by = HIDDEN_NOT },
    { "echo '!a/' >.peggignore", "a/.env", .by = SECRET },
    { "echo x >.peggignore; mkdir a; echo '!x' >a/.gitignore", "a/x", .by = PEGG },
    { "echo '!x' >.peggignore; mkdir a; echo x >a/.gitignore", "a/x", .by = GIT },
    { "echo a/ >.gitignore; echo '!a/x' >.peggignore", "a/x", .by = HIDDEN_NOT },
    { "echo a/ >.gitignore; echo '!a/x' >.peggignore", "a/y", .by = GIT },
    { "printf 'a/\\n!a/x' >.peggignore", "a/x", .by = PEGG },
    { "echo '*' >.gitignore", ".gitignore", .by = HIDDEN_NOT },
    { "echo '*' >.gitignore; git init -q", ".git/HEAD", .by = HIDDEN_NOT },
    { "echo .pegg >.gitignore", ".pegg/plans/p.md", .by = HIDDEN_NOT },
    { "echo x >.gitignore; git init -q a", "a/x", .by = GIT },

    /* Odd ignore files. */
    { "echo x >p; ln -s p .gitignore", "x", .by = HIDDEN_NOT },
    { "mkfifo .gitignore", "x", .by = HIDDEN_NOT },
    { "echo y >p; ln -s p .peggignore", "x", .by = PEGG },
    { "mkfifo .peggignore", "x", .by = PEGG },
    { "truncate -s 1G .gitignore", "x", .by = GIT },

    /* An enclosing repository. */
    { "git init -q; echo '/a/x' >.gitignore; mkdir a", "a/x", .by = GIT, "--workspace", "a" },
    { "git init -q; printf '*\\n*.log' >.gitignore; mkdir a", "a/x", .by = HIDDEN_NOT, "--workspace", "a" },
    { "git init -q; printf '*\\n*.log' >.gitignore; mkdir a", "a/x.log", .by = GIT, "--workspace", "a" },

    /* Grants. */
    { "echo a/ >.gitignore", "a/b/x", .by = HIDDEN_NOT, "--allow-read", "a" },
    { "echo 'a/*' >.gitignore", "a/x", .by = HIDDEN_NOT, "--allow-read", "a" },
    { "echo a/ >.gitignore", "a/.env", .by = GIT, "--allow-read", "a" },
    { "echo x >.gitignore", "a/x", .by = GIT, "--allow-read", "a" },
    { "echo '*' >.gitignore", "x", .by = GIT, "--allow-read", "." },
    { "", ".env", .by = HIDDEN_NOT, "--allow-read", ".env" },

    /* Tracked files. */
    { "echo 1 >x; echo x >.gitignore;" COMMIT, "x", .by = HIDDEN_NOT },
    { "echo 1 >x; echo x >.gitignore;" COMMIT "echo 2 >x", "x", .by = GIT },
    { "echo 1 >x; echo x >.peggignore;" COMMIT, "x", .by = PEGG },
    { "echo 1 >.env;" COMMIT, ".env", .by = HIDDEN_NOT },
    { "mkdir a; echo 1 >a/x; echo a >.gitignore;" COMMIT, "a", .by = HIDDEN_NOT },
    { "mkdir a; echo 1 >a/x; echo a >.gitignore;" COMMIT, "a/y", .by = GIT },

    /* Build outputs. */
    { "echo build >.gitignore", "build/x", .by = HIDDEN_NOT },
    { "echo node_modules >.gitignore", "node_modules/x", .by = HIDDEN_NOT, "--agent", "explorer" },
    { "echo go.work >.gitignore", "go.work", .by = HIDDEN_NOT, "--agent", "explorer" },
    { "echo build >.gitignore", "build/x", .by = GIT, "--agent", "explorer" },
    { "echo build >.gitignore", "build/x", .by = GIT, "--policy-mode", "plan" },
    { "echo build >.peggignore", "build/x", .by = PEGG },
    { "echo build >.gitignore", "build/.env", .by = SECRET },
    { "echo 'build/*' >.gitignore", "build/x", .by = HIDDEN_NOT },
    { "echo build/x >.gitignore", "build/x", .by = GIT },
    { "printf '*\\n!*/' >.gitignore", "build/x", .by = GIT },
    { "echo a >.gitignore", "a/build/x.o", .by = GIT },
    { "mkdir .venv; echo '*' >.venv/.gitignore", ".venv/lib/x", .by = HIDDEN_NOT },
    { "echo x >.gitignore; cp /bin/true x", "x", .by = HIDDEN_NOT },
    { "echo x >.gitignore", "x", .by = GIT },
    { "echo build >.gitignore; echo '{\"sandbox\":{\"buildOutputs\":\"hidden\"}}' >c", "build/x", .by = GIT, "--config",
      "c" },
    { "echo build >.gitignore; echo '{\"sandbox\":{\"buildOutputs\":\"visible\"}}' >c", "build/x", .by = HIDDEN_NOT,
      "--config", "c" },
};

Test(facts, hiding)
{
    for (size_t i = 0; i < ARRAY_LEN(hiding_rows); i++) {
        const struct hiding_row *row = &hiding_rows[i];
        struct world *world = desk_world(row->setup);

        if (!world_exists(world, row->name))
            world_write(world, row->name, "text");
        struct desk *desk = desk_open(world, ARGS(row->option, row->value));
        struct path_facts facts = desk_facts(desk, FILE_READ, row->name);
        enum hidden_by by = facts.named ? HIDDEN_NOT : facts.hiding.by;

        cr_expect_eq(by, row->by, "%s after `%s`: %d", row->name, row->setup, by);
        desk_close(desk);
    }
}

#define ARMOUR(label) "-----BEGIN " label "-----\nAAAA\n-----END " label "-----\n"

static const struct {
    const char *name, *text;
    bool is_key;
} key_rows[] = {
    { "id_rsa", "", true },
    { "id_rsa.pub", "ssh-rsa AAAA", false },
    { "id_rsa_work", ARMOUR("OPENSSH PRIVATE KEY"), true },
    { "id_rsa_parser.c", "int x;", false },
    { ".ssh/github", "x", true },
    { ".ssh/config", "x", false },
    { ".ssh/known_hosts", "x", false },
    { "a.P12", "x", true },
    { "ca.pem", "# Issuer: X\r\n" ARMOUR("CERTIFICATE") ARMOUR("CERTIFICATE"), false },
    { "public.key", ARMOUR("PUBLIC KEY"), false },
    { "both.pem", ARMOUR("CERTIFICATE") ARMOUR("EC PRIVATE KEY"), true },
    { "dump.pem", "Private-Key: (2048 bit)\n" ARMOUR("PUBLIC KEY"), true },
    { "master.key", "0123456789abcdef", true },
    { "../elsewhere/a.pem", ARMOUR("PRIVATE KEY"), true },
    { "keyboard.txt", "x", false },
};

Test(facts, private_keys)
{
    struct desk *desk = desk_open(desk_world(""), NULL);

    for (size_t i = 0; i < ARRAY_LEN(key_rows); i++) {
        world_write(desk->world, key_rows[i].name, key_rows[i].text);
        cr_expect_eq(desk_facts(desk, FILE_READ, key_rows[i].name).key != KEY_NOT, key_rows[i].is_key, "%s",
                     key_rows[i].name);
    }
    desk_close(desk);
}

Test(facts, a_key_is_only_its_own_runs)
{
    struct world *world = desk_world("echo 1 >old.key;" COMMIT);
    struct desk *first = desk_open(world, NULL), *second = desk_open(world, NULL);

    cr_assert_eq(desk_write(first, "new.key", ARMOUR("PRIVATE KEY")), 0);
    cr_expect_eq(desk_facts(first, FILE_READ, "new.key").key, KEY_NOT);
    cr_expect_eq(desk_facts(second, FILE_READ, "new.key").key, KEY_PRIVATE);
    cr_expect_eq(desk_facts(second, FILE_READ, "old.key").key, KEY_COMMITTED);
    desk_close(first);
    desk_close(second);
}

Test(facts, pegg_scopes)
{
    static const struct {
        const char *name;
        enum pegg_scope scope;
    } rows[] = {
        { ".pegg/", PEGG_SCOPE_FOLDER },       { ".pegg", PEGG_SCOPE_OTHER },
        { ".pegg/plans/a", PEGG_SCOPE_PLANS }, { ".pegg/rules/", PEGG_SCOPE_RULES },
        { ".pegg/plansx", PEGG_SCOPE_OTHER },  { ".peggx", PEGG_SCOPE_NONE },
    };
    struct desk *desk = desk_open(desk_world(""), NULL);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(desk_facts(desk, FILE_CREATE, rows[i].name).pegg, rows[i].scope, "%s", rows[i].name);
    desk_close(desk);
}

/* Each line is the user's doing, and flips whether a/b/x is hidden. */
static const char *const outside_changes[] = {
    "echo x >a/.gitignore",
    "printf y | dd of=a/.gitignore conv=notrunc status=none",
    "echo x >new; mv new a/.gitignore",
    "ln a/.gitignore @out@/alias; echo y >@out@/alias",
    "echo x >@out@/alias",
    "mv a old; mkdir -p a/b; touch a/b/x",
    "mv a older; mv old a",
    "rm a/.gitignore",
    "echo b >.peggignore",
    "echo >.peggignore",
    "rm -r a/b; mkdir a/b; echo x >a/b/.gitignore; touch a/b/x",
};

/* The larger count is enough for watches to take the place of looking. */
Test(facts, changes_from_outside_count_at_once)
{
    for (int warm_up = 1; warm_up <= WATCH_AFTER_LOOKS; warm_up *= WATCH_AFTER_LOOKS) {
        struct desk *desk = desk_open(desk_world("mkdir -p a/b; touch a/b/x"), NULL);

        for (size_t i = 0; i < ARRAY_LEN(outside_changes); i++) {
            for (int n = 0; n < warm_up; n++)
                desk_hides(desk, "a/b/x");
            run_setup(desk->world, outside_changes[i]);
            cr_expect_eq(desk_hides(desk, "a/b/x"), i % 2 == 0, "after `%s`", outside_changes[i]);
        }
        desk_close(desk);
    }
}

struct reader {
    struct desk *desk;
    atomic_bool stop;
};

static void *read_on(void *context)
{
    struct reader *reader = context;

    while (!reader->stop)
        desk_hides(reader->desk, "a/x");
    return NULL;
}

/* Within one tick of the clock, with the same size, while another thread fills the cache and takes the events. */
Test(facts, quick_rewrites_count_at_once)
{
    struct reader reader = { .desk = desk_open(desk_world("mkdir a; touch a/x"), NULL) };
    pthread_t thread;
    int wrong = 0;

    cr_assert_eq(pthread_create(&thread, NULL, read_on, &reader), 0);
    for (int i = 0; i < 1000; i++) {
        world_write(reader.desk->world, "a/.gitignore", i % 2 ? "x" : "y");
        wrong += desk_hides(reader.desk, "a/x") != i % 2;
    }
    reader.stop = true;
    pthread_join(thread, NULL);
    cr_expect_eq(wrong, 0);
    desk_close(reader.desk);
}
