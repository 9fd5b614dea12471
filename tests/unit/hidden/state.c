/* What outlasts a run: the record of made files, and pinned patterns. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "ignore/pins.h"
#include "state/made.h"
#include "state/made_table.h"
#include "tests/unit/hidden/desk.h"

static void write_in_a_run(struct world *world, const char *name, const char *text)
{
    struct desk *desk = desk_open(world, NULL);

    cr_assert_eq(desk_write(desk, name, text), 0);
    desk_close(desk);
}

static bool is_hidden_in_a_run(struct world *world, const char *name)
{
    struct desk *desk = desk_open(world, NULL);
    bool hidden = desk_hides(desk, name);

    desk_close(desk);
    return hidden;
}

static long state_figure(const struct world *world, const char *line)
{
    return strtol(run_setup(world, test_keep(xformat("cd @home@/.pegg/state; %s", line))), NULL, 10);
}

#define STATE_BYTES "find . -type f -exec cat {} + | wc -c"
#define STATE_FILES "find . ! -type d | wc -l"

Test(made, a_run_that_changes_nothing_leaves_no_state)
{
    struct world *world = desk_world("echo x >.gitignore; touch x");

    cr_expect(is_hidden_in_a_run(world, "x"));
    cr_expect_not(world_exists(world, "@home@/.pegg"));
}

/* The user's edit follows the end of the run within the same tick of the clock. */
Test(made, lasts_until_the_user_changes_the_file)
{
    struct world *world = desk_world("echo '*.log' >.gitignore");

    for (int i = 0; i < 50; i++) {
        const char *name = test_keep(xformat("%d.log", i));

        write_in_a_run(world, name, "first");
        write_in_a_run(world, name, "second");
        if (i % 2)
            world_write(world, name, "the user's");
        cr_expect_eq(is_hidden_in_a_run(world, name), i % 2, "%s", name);
    }
}

/* Replaces `name` by a new file with the same inode number. False if the filesystem does not give that out again. */
static bool replace_with_same_inode(struct world *world, const char *name)
{
    struct stat old, new;

    cr_assert(stat(name, &old) == 0 && unlink(name) == 0);
    /* ext4 gives out the lowest free number, so each miss is kept. */
    for (int i = 0; i < 500; i++) {
        const char *spare = test_keep(xformat("spare-%d", i));

        world_write(world, spare, "");
        if (stat(spare, &new) == 0 && new.st_ino == old.st_ino)
            return rename(spare, name) == 0;
    }
    return false;
}

/* The record's time is set ahead, so that nothing but the generation tells the two files apart. */
Test(made, does_not_pass_to_a_file_with_the_same_inode_number)
{
    struct world *world = desk_world("echo x >.gitignore; touch x");
    struct desk *desk = desk_open(world, NULL);
    struct made *made = made_open(&desk->config);
    struct identity file;

    cr_assert_eq(identity_at(AT_FDCWD, "x", &file), 0);
    file.changed = INT64_MAX;
    cr_assert_eq(made_amend(made, &file, (struct made_change){ .is_new = true, .add_marks = MADE_NAME | MADE_CONTENT }),
                 0);
    made_free(made);
    cr_expect(!desk_hides(desk, "x") && desk_may_remove(desk, "x"));

    bool is_reused = replace_with_same_inode(world, "x");
    cr_expect(!is_reused || (desk_hides(desk, "x") && !desk_may_remove(desk, "x")));
    desk_close(desk);
    if (!is_reused)
        cr_skip_test("the filesystem did not give the inode number out again");
}

Test(made, holds_through_the_writes_of_several_runs)
{
    struct world *world = desk_world("echo x >.gitignore");
    struct desk *server = desk_open(world, NULL);

    cr_assert_eq(desk_write(server, "x", ""), 0);
    write_in_a_run(world, "x", "from another run");
    cr_assert_eq(desk_write(server, "x", "from the server"), 0);
    cr_expect_not(is_hidden_in_a_run(world, "x"));
    desk_close(server);
    cr_expect_not(is_hidden_in_a_run(world, "x"));
}

Test(made, many_runs_and_many_files)
{
    struct world *world = desk_world("echo '*.log' >.gitignore");
    struct desk *desk = desk_open(world, NULL);
    int lost = 0;

    for (int i = 0; i < 5000; i++)
        lost += desk_write(desk, test_keep(xformat("%d.log", i)), "") < 0;
    desk_close(desk);
    write_in_a_run(world, "0.log", "");
    world_write(world, "1.log", "the user's");

    long size = state_figure(world, STATE_BYTES);
    for (int i = 0; i < 3 * MADE_SLOTS; i++)
        write_in_a_run(world, "0.log", "again");
    cr_expect_eq(state_figure(world, STATE_BYTES), size);

    desk = desk_open(world, NULL);
    for (int i = 0; i < 5000; i++)
        lost += desk_may_remove(desk, test_keep(xformat("%d.log", i))) == (i == 1);
    cr_expect_eq(lost, 0);
    desk_close(desk);
}

/* Moving the files out, unlike removing them, keeps their inode numbers from being used again. */
Test(made, forgets_files_that_are_gone)
{
    struct world *world = desk_world("");

    for (int round = 0; round < 10 * MADE_SLOTS; round++) {
        struct desk *desk = desk_open(world, NULL);

        for (int i = 0; i < 20; i++) {
            const char *name = test_keep(xformat("%d-%d", round, i));

            if (desk_write(desk, name, "") < 0 || rename(name, test_keep(xformat("%s/%s", world->outside, name))) < 0)
                cr_assert_fail("cannot make %s", name);
        }
        desk_close(desk);
    }
    cr_expect_lt(state_figure(world, STATE_BYTES), 400 * 1024);
}

Test(made, forgets_workspaces_that_are_gone)
{
    struct world *world = desk_world("");

    for (int i = 0; i < 50; i++) {
        const char *name = test_keep(xformat("w%d", i));

        world_folder(world, name);
        struct desk *desk = desk_open(world, ARGS("--workspace", name));
        cr_assert_eq(desk_write(desk, test_keep(xformat("%s/.gitignore", name)), "x"), 0);
        desk_close(desk);
        run_setup(world, "rm -r w*");
    }
    cr_expect_leq(state_figure(world, STATE_FILES), 66);
    cr_expect_eq(state_figure(world, "ls v1/made | wc -l"), 1);
}

Test(made, damage_only_takes_rights_away)
{
    struct world *world = desk_world("echo '*.log' >.gitignore");

    write_in_a_run(world, "a.log", "");
    run_setup(world, "for f in @home@/.pegg/state/v1/made/*; do yes | head -c 100000 >$f; done");
    cr_expect(is_hidden_in_a_run(world, "a.log"));
    write_in_a_run(world, "b.log", "");
    cr_expect_not(is_hidden_in_a_run(world, "b.log"));
}

Test(made, a_table_in_use_may_be_cut_short)
{
    struct world *world = desk_world("echo '*.log' >.gitignore");
    struct desk *desk = desk_open(world, NULL);
    int lost = 0;

    for (int round = 0; round < 2; round++) {
        run_setup(world, "for f in @home@/.pegg/state/v1/made/*; do test ! -f $f || : >$f; done");
        cr_expect(round == 0 || desk_hides(desk, "0-0.log"));
        for (int i = 0; i < 20; i++) {
            const char *name = test_keep(xformat("%d-%d.log", round, i));

            lost += desk_write(desk, name, "") < 0 || desk_hides(desk, name);
        }
    }
    cr_expect_eq(lost, 0);
    desk_close(desk);
}

enum {
    WRITERS = 4, /* Two threads in each of two runs. */
    RECORDS_EACH = 20000,
};

struct writer {
    struct made *made;
    uint64_t first;
};

static void *write_records(void *context)
{
    const struct writer *writer = context;

    for (uint64_t inode = writer->first; inode < writer->first + RECORDS_EACH; inode++)
        made_amend(writer->made, &(struct identity){ .inode = inode, .generation = (uint32_t)inode },
                   (struct made_change){ .is_new = true, .add_marks = MADE_NAME });
    return NULL;
}

Test(made, writers_at_once_lose_no_record)
{
    struct world *world = desk_world("");
    struct config config = { .workspace = (char *)world_path(world, "@ws@"),
                             .pegg_home = (char *)world_path(world, "@home@/.pegg") };
    struct made *runs[] = { made_open(&config), made_open(&config) };
    struct writer writers[WRITERS];
    pthread_t threads[WRITERS];
    struct made_record record;
    int lost = 0;

    for (size_t i = 0; i < WRITERS; i++) {
        writers[i] = (struct writer){ runs[i % ARRAY_LEN(runs)], 1 + i * RECORDS_EACH };
        cr_assert_eq(pthread_create(&threads[i], NULL, write_records, &writers[i]), 0);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        made_free(runs[i]);

    AUTO_CLOSE int table = open(run_setup(world, "printf %s @home@/.pegg/state/v1/made/*"), O_RDONLY | O_CLOEXEC);
    for (uint64_t inode = 1; inode <= (uint64_t)WRITERS * RECORDS_EACH; inode++)
        lost += made_table_find(table, inode, &record) < 0 || record.generation != inode || record.marks != MADE_NAME;
    cr_expect_eq(lost, 0);
}

Test(pins, every_version_applies_until_the_user_edits)
{
    struct world *world = desk_world("echo 0 >.gitignore; touch $(seq 0 30) other");

    for (int i = 1; i <= 30; i++)
        write_in_a_run(world, ".gitignore", test_keep(xformat("!0\n%d\n", i)));
    for (int i = 0; i <= 30; i++)
        cr_expect(is_hidden_in_a_run(world, test_keep(xformat("%d", i))), "%d", i);
    cr_expect_not(is_hidden_in_a_run(world, "other"));
    cr_expect_lt(state_figure(world, STATE_BYTES), 1024);

    run_setup(world, "touch .gitignore");
    cr_expect(is_hidden_in_a_run(world, "0"));
    world_write(world, ".gitignore", "other\n");
    cr_expect_not(is_hidden_in_a_run(world, "0"));
}

Test(pins, trust_releases_them)
{
    struct world *world = desk_world("echo x >.gitignore; touch x");

    write_in_a_run(world, ".gitignore", "");
    struct desk *desk = desk_open(world, NULL);
    cr_expect_str_eq(desk_facts(desk, FILE_READ, "x").hiding.file, "an earlier .gitignore");
    cr_expect_eq(pins_release(&desk->config), 1);
    desk_close(desk);
    cr_expect_not(is_hidden_in_a_run(world, "x"));
}

Test(pins, hold_in_other_workspaces_and_after_a_move)
{
    struct world *world = desk_world("mkdir a; echo x >a/.gitignore; touch a/x");
    struct desk *inner = desk_open(world, ARGS("--workspace", "a")), *outer = desk_open(world, NULL);

    cr_expect(desk_hides(outer, "a/x"));
    cr_assert_eq(desk_write(inner, "a/.gitignore", ""), 0);
    cr_expect(desk_hides(outer, "a/x"));
    desk_close(inner);
    desk_close(outer);
    run_setup(world, "mv a b");
    cr_expect(is_hidden_in_a_run(world, "b/x"));
}

Test(pins, a_killed_run_leaves_its_pin)
{
    struct world *world = desk_world("echo x >.gitignore; touch x");
    struct desk *desk = desk_open(world, NULL);
    pid_t child = fork();
    int status;

    if (child == 0) {
        if (desk_write(desk, ".gitignore", "") == 0)
            kill(getpid(), SIGKILL);
        _exit(1);
    }
    cr_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    desk_close(desk);
    cr_expect(is_hidden_in_a_run(world, "x"));
    world_write(world, ".gitignore", "y\n");
    cr_expect_not(is_hidden_in_a_run(world, "x"));
}

Test(pins, a_damaged_pin_hides_everything)
{
    struct world *world = desk_world("echo x >.gitignore; touch x y");

    write_in_a_run(world, ".gitignore", "");
    run_setup(world, "find @home@/.pegg/state/v1/pins -type f -exec truncate -s 30 {} +");
    cr_expect(is_hidden_in_a_run(world, "x") && is_hidden_in_a_run(world, "y"));
}

Test(pins, without_a_place_for_state_the_change_is_refused)
{
    struct world *world = desk_world("echo x >.gitignore; mkdir @home@/.pegg; touch @home@/.pegg/state");
    struct desk *desk = desk_open(world, NULL);

    cr_expect_eq(desk_write(desk, ".gitignore", ""), -EACCES);
    cr_expect_str_eq(world_read(world, ".gitignore"), "x\n");
    cr_expect_eq(desk_write(desk, "x", ""), 0);
    cr_expect(desk_may_remove(desk, "x") && !desk_hides(desk, "x"));
    desk_close(desk);
}

/* Past this limit the kernel refuses a write even within the file: the header can be written, and no record. */
static void refuse_records(bool refuses)
{
    struct rlimit limit;

    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = refuses ? 8192 : limit.rlim_max;
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

Test(made, a_right_that_cannot_be_taken_away_does_not_stay)
{
    struct world *world = desk_world("echo x >.gitignore");
    struct identity file;

    write_in_a_run(world, "x", "");
    struct desk *desk = desk_open(world, NULL);
    struct made *made = made_open(&desk->config);
    cr_assert_eq(identity_at(AT_FDCWD, "x", &file), 0);
    cr_expect(desk_may_remove(desk, "x"));
    refuse_records(true);
    int result = made_amend(made, &file, (struct made_change){ .drop_marks = MADE_ALL_MARKS });
    refuse_records(false);
    cr_expect_eq(result, -EFBIG);
    cr_expect(desk_hides(desk, "x") && !desk_may_remove(desk, "x"));
    made_free(made);
    desk_close(desk);
}

Test(made, a_change_that_cannot_be_recorded_is_refused)
{
    struct world *world = desk_world("echo x >.gitignore");

    write_in_a_run(world, "x", "first");
    struct desk *desk = desk_open(world, NULL);
    refuse_records(true);
    int result = desk_write(desk, "x", "second");
    refuse_records(false);
    cr_expect_eq(result, -EFBIG);
    cr_expect_str_eq(world_read(world, "x"), "first");
    cr_expect_eq(desk_write(desk, "x", "third"), 0);
    cr_expect_not(desk_hides(desk, "x"));
    desk_close(desk);
}

/* The example in the SipHash paper. */
Test(made, names_are_keyed_by_siphash)
{
    struct hash_key key = { { 0x0706050403020100, 0x0f0e0d0c0b0a0908 } };

    cr_expect_eq(hash_keyed(key, "\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16", 15), 0xa129ca6149be45e5);
}

Test(made, an_outside_write_counts_at_once)
{
    struct world *world = desk_world("echo x >.gitignore");
    struct desk *desk = desk_open(world, NULL);

    cr_assert_eq(desk_write(desk, "x", "template"), 0);
    cr_expect_not(desk_hides(desk, "x"));
    world_write(world, "x", "the user's");
    cr_expect(desk_hides(desk, "x") && !desk_may_remove(desk, "x"));
    desk_close(desk);
}

Test(made, a_record_of_another_generation_gives_nothing)
{
    struct world *world = desk_world("mkdir d");
    struct desk *desk = desk_open(world, NULL);
    struct made *made = made_open(&desk->config);
    struct identity folder;

    cr_assert_eq(identity_at(AT_FDCWD, "d", &folder), 0);
    for (int i = 0; i < 2; i++, folder.generation++) {
        cr_assert_eq(made_amend(made, &folder, (struct made_change){ .is_new = true, .add_marks = MADE_NAME }), 0);
        cr_expect_eq(desk_may_remove(desk, "d/"), i == 0);
    }
    made_free(made);
    desk_close(desk);
}
