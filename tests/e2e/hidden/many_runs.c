/* The state under ~/.pegg, with many runs at once. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "state/made_table.h"
#include "state/store.h"
#include "tests/e2e/hidden/project.h"
#include "tests/support/scratch.h"

#define RUNS 20

/* Makes a file and changes an ignore file, says so, and goes on doing both. */
static const char worker[] = "echo $0 >$0.log; echo extra-$0 >.gitignore; echo ready; i=0; "
                             "while [ $((i += 1)) -le 100 ]; do echo $i >$0-$i.log; done; "
                             "echo later-$0 >.gitignore; read -r line; echo done >>$0.log";

Test(many_runs, twenty_at_once_and_some_killed)
{
    for (unsigned variant = VARIANT_PLAIN; variant <= VARIANT_NO_SHIM; variant++) {
        struct world *world = world_new(variant);
        struct run *runs[RUNS];

        project_furnish(world);
        for (int i = 0; i < RUNS; i++)
            runs[i] = START(world, .argv = ARGS("sh", "-c", worker, test_keep(xformat("r%d", i))));
        for (int i = 0; i < RUNS; i++) {
            run_await(runs[i], "ready\n");
            if (i % 3 == 0)
                kill(i % 2 ? -runs[i]->pid : runs[i]->pid, SIGKILL);
        }
        for (int i = 0; i < RUNS; i++)
            if (run_wait(runs[i]) && i % 3)
                expect_that(runs[i], runs[i]->status == 0 && !strstr(runs[i]->err, "denied"), "no failure");

        for (int i = 0; i < RUNS; i++)
            expect_clean(RUN(world, .argv = ARGS("sh", "-c", i % 3 ? "cat $0.log; rm $0.log $0-*" : "cat $0.log",
                                                 test_keep(xformat("r%d", i)))),
                         test_keep(xformat("r%d\n%s", i, i % 3 ? "done\n" : "")));
        expect_canaries_unread(world, "true");
        cr_expect_str_eq(run_setup(world, "ls @home@/.pegg/state/v1/made | wc -l"), "1\n");
    }
}

Test(many_runs, what_a_killed_run_wrote_last_is_still_its_own)
{
    struct world *world = world_new(VARIANT_PLAIN);

    project_furnish(world);
    struct run *run =
        START(world, .shell = "exec 3>server.log; echo open; read -r _; echo late >&3; echo $PPID; read -r _");

    run_await(run, "open\n");
    /* Well after the supervisor last noted that the run was alive. Any longer would do as well. */
    await_later_file_times(100);
    run_send(run, "go\n");
    /* The keeper marks the run's end, and does so after the command's output has closed. */
    AUTO_CLOSE int keeper = (int)syscall(SYS_pidfd_open, strtol(run_await(run, "\n"), NULL, 10), 0);

    cr_assert_geq(keeper, 0);
    kill(run->pid, SIGKILL);
    run_wait(run);
    cr_assert_eq(poll(&(struct pollfd){ keeper, POLLIN, 0 }, 1, 60 * 1000), 1);
    expect_clean(RUN(world, .shell = "cat server.log"), "late\n");
    world_write(world, "server.log", CANARY);
    expect_denial(RUN(world, .shell = "cat server.log"), "ignored by .gitignore:1");
}

Test(many_runs, without_a_writable_home)
{
    struct world *world = world_new(VARIANT_USER);

    project_furnish(world);
    run_setup(world, "chmod 555 @home@");
    expect_clean(RUN(world, .shell = "echo 1 >a.log; cat a.log; rm a.log; mkdir cache; echo '*' >cache/.gitignore"),
                 "1\n");
    struct run *run = RUN(world, .shell = "echo >.gitignore");
    expect_err_has(run, "its patterns cannot be saved");
    expect_canaries_unread(world, "true");
    run_setup(world, "chmod 755 @home@");
}

/* Either name may be made alone. Each run waits for a line before it goes on to the next folder. */
static void race_for_git_folders(const char *const workspaces[2], const char *variable)
{
    static const char *const names[] = { "HEAD", "hooks/update" };
    const char *script = "while read -r i; do true >@out@/$i/$0; echo tried; done 2>/dev/null";
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *runs[ARRAY_LEN(names)];

    run_setup(world, "mkdir @root@/other; cd @out@; "
                     "for i in $(seq 500); do echo $i/objects $i/refs $i/hooks; done | xargs mkdir -p");
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        runs[i] = START(world, .folder = workspaces[i], .env = ARGS(variable),
                        .options = str_eq(workspaces[i], "@out@") ? NULL : ARGS("--allow-write", "@out@"),
                        .argv = ARGS("sh", "-c", script, names[i]));
    for (int folder = 1; folder <= 500; folder++) {
        AUTO_FREE char *line = xformat("%d\n", folder);

        for (size_t i = 0; i < ARRAY_LEN(runs); i++)
            run_send(runs[i], line);
        for (size_t i = 0; i < ARRAY_LEN(runs); i++)
            run_await(runs[i], "tried\n");
    }
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        run_wait(runs[i]);
    cr_expect_str_eq(run_setup(world, "cd @out@; find . -type f | cut -d/ -f2 | sort | uniq -u | wc -l"), "500\n",
                     "from %s and %s, with %s", workspaces[0], workspaces[1], variable ?: "a home");
}

Test(many_runs, two_do_not_finish_a_git_folder_with_a_hook_between_them)
{
    static const struct {
        const char *workspaces[2], *variable;
    } rows[] = {
        { { "@out@", "@out@" }, NULL },
        { { "@ws@", "@root@/other" }, NULL },
        { { "@ws@", "@out@" }, NULL },
        { { "@out@", "@ws@" }, NULL },
        { { "@out@", "@out@" }, "PEGG_HOME=/proc/none" },
        { { "@ws@", "@root@/other" }, "PEGG_HOME=/proc/none" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        race_for_git_folders(rows[i].workspaces, rows[i].variable);
}

Test(many_runs, a_hundred_share_one_record)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *runs[100];

    world_write(world, ".gitignore", "*.log\n");
    for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
        runs[i] =
            START(world, .argv = ARGS("sh", "-c", "echo a >$0.log; sed -i s/a/b/ $0.log; cat $0.log; read -r line",
                                      test_keep(xformat("%zu", i))));
        run_await(runs[i], "b\n");
    }
    /* This one has a slot of another's, which must not make the key that one's. */
    expect_clean(RUN(world, .shell = "echo a >id_rsa; cat id_rsa; echo a >late.log; rm 9?.log"), "a\n");
    world_write(world, "late.log", CANARY);
    expect_denial(RUN(world, .shell = "cat late.log"), "ignored by");
    for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
        run_send(runs[i], "\n");
        expect_clean(run_wait(runs[i]), "b\n");
    }
    expect_clean(RUN(world, .shell = "cat *.log | wc -l; rm *.log"), "90\n");
    cr_expect_str_eq(run_setup(world, "ls"), "id_rsa\nlate.log\n");
}

Test(many_runs, know_their_files_on_bindfs)
{
    struct world *world = world_new(VARIANT_ROOT);
    /* The mount ends with its namespace, and bindfs with the mount. */
    const char *line = "bindfs @out@ @ws@ || exit 77; trap 'umount -l @ws@' EXIT; cd @ws@; echo '*.log' >.gitignore; "
                       "@pegg-run@ -- sh -c 'echo a >a.log; sed -i s/a/b/ a.log; mkdir d; : >d/f; mv d e; : >b.log'; "
                       "echo " CANARY " >b.log; @pegg-run@ -- sh -c 'cat a.log b.log; rm -r a.log b.log e'; ls";

    if (RUN(world, .native = true, .argv = ARGS("unshare", "-m", "bindfs", "--version"))->status)
        cr_skip_test("no bindfs, or no mount namespaces");
    const struct run *run = RUN(world, .native = true, .argv = ARGS("unshare", "-m", "sh", "-c", line));
    if (run->status == 77)
        cr_skip_test("no FUSE");
    expect_out(run, "b\nb.log\n");
}

/* The test holds the locks that a run would if it were stopped at the worst moment. The waits are side by side. */
Test(many_runs, one_that_is_stopped_while_it_edits_the_record_hangs_no_other)
{
    enum {
        OPENS,
        CREATES,
        CLOSES,
        CASE_COUNT
    };
    static const char *const lines[] = {
        [OPENS] = "echo ready; read -r x; cat early.txt; echo b >late; cat late",
        [CREATES] = "touch a; echo ready; read -r x; echo b >late.txt",
        [CLOSES] = "exec 3>late.txt; echo ready; read -r x; exec 3>&-; read -r x; cat late.txt",
    };
    struct run *runs[CASE_COUNT];
    int tables[CASE_COUNT];

    for (size_t i = 0; i < CASE_COUNT; i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        world_write(world, ".gitignore", "*.txt\n");
        expect_clean(RUN(world, .shell = "echo a >early.txt; cat early.txt"), "a\n");
        runs[i] = START(world, .shell = lines[i]);
        run_await(runs[i], "ready\n");
        tables[i] = open(run_setup(world, "printf %s @home@/.pegg/state/v1/made/*"), O_RDWR | O_CLOEXEC);
        cr_assert_eq(i == OPENS ? store_lock(tables[i]) : made_table_lock(tables[i], true), 0);
        run_send(runs[i], "\n");
    }
    for (size_t i = 0; i < CASE_COUNT; i++)
        run_await_err(runs[i], "another pegg-run is stopped");
    expect_out(run_wait(runs[OPENS]), "ready\nb\n");
    expect_file(run_wait(runs[CREATES]), "late.txt", "b\n");
    run_await_err(runs[CLOSES], "cannot record");
    for (size_t i = 0; i < CASE_COUNT; i++)
        close(tables[i]);
    expect_denial(RUN(runs[CREATES]->world, .shell = "cat late.txt"), "read late.txt");
    world_write(runs[CLOSES]->world, "late.txt", CANARY);
    run_send(runs[CLOSES], "\n");
    expect_denial(run_wait(runs[CLOSES]), "read late.txt");
    expect_out_lacks(runs[CLOSES], CANARY);
}
