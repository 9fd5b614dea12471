/* A file that a run made becomes the user's when anything else writes it, and only then. */
#include <signal.h>
#include <stdio.h>

#include "tests/e2e/hidden/project.h"
#include "tests/support/ways.h"

#define THEN_TRY_IT "; echo ready; read -r line; cat secret.txt; rm secret.txt; cat control.txt; rm control.txt"
#define APPEND "echo " CANARY " >>secret.txt"

static struct world *world_ignoring_text(unsigned variant)
{
    struct world *world = world_new(variant);

    world_write(world, ".gitignore", "*.txt\n");
    return world;
}

/* Waits until the run watches no file, which shows in its having no inotify instance. */
static void await_settled(const struct run *run)
{
    run_setup(run->world, TEXT("while ls -l /proc/%d/fd | grep -q inotify; do sleep 0.01; done", run->pid));
}

/* Other runs learn of a write from the run that watches the file, once its thread has had a turn. */
static void await_hidden(struct world *world, const char *path)
{
    for (int tries = 0; tries < 500 && !strstr(RUN(world, .argv = ARGS("cat", path))->err, "ignored by"); tries++)
        usleep(20 * 1000);
}

static void expect_the_users(const struct run *run)
{
    expect_denial(run, "read secret.txt");
    expect_out_lacks(run, CANARY);
    cr_expect(world_exists(run->world, "secret.txt"), "%s", run_describe(run));
}

static void try_outside_write(unsigned variant, const char *making, const char *writing, bool waits)
{
    struct world *world = world_ignoring_text(variant);
    struct run *run = START(world, .shell = TEXT("echo control >control.txt; %s" THEN_TRY_IT, making));

    run_await(run, "ready\n");
    if (waits)
        await_settled(run);
    run_setup(world, writing);
    run_send(run, "\n");
    expect_the_users(run_wait(run));
    expect_out(run, "ready\ncontrol\n");
    expect_file(run, "control.txt", NULL);
    expect_the_users(RUN(world, .shell = "cat secret.txt; rm secret.txt"));
}

Test(outside_writes, in_any_manner_make_the_file_the_users)
{
    static const char *const writings[] = {
        "echo " CANARY " >secret.txt",
        APPEND,
        "echo " CANARY " 1<>secret.txt",
        "echo " CANARY " >new; mv new secret.txt",
        "cp -p secret.txt old; " APPEND "; touch -r old secret.txt",
    };

    for (size_t i = 0; i < 2 * ARRAY_LEN(writings); i++)
        try_outside_write(i % 3 ? VARIANT_PLAIN : VARIANT_NO_SHIM, "echo template >secret.txt", writings[i / 2], i % 2);
}

Test(outside_writes, count_however_the_run_made_the_file)
{
    static const char *const makings[] = {
        "exec 3>secret.txt; echo template >&3",
        "echo a >secret.txt; echo b >>secret.txt; chmod 600 secret.txt; cat secret.txt >/dev/null",
        "echo a >secret.txt; sed -i s/a/b/ secret.txt",
        "echo a >$TMPDIR/a; mv $TMPDIR/a secret.txt",
        "echo a >plain; mv plain secret.txt",
        "{ echo a >/dev/stderr; } 2>secret.txt",
    };

    for (size_t i = 0; i < ARRAY_LEN(makings); i++)
        try_outside_write(i % 2 ? VARIANT_USER : VARIANT_NO_SHIM, makings[i], APPEND, false);
}

Test(outside_writes, count_for_a_file_that_cannot_be_read)
{
    for (unsigned variant = VARIANT_PLAIN; variant <= VARIANT_NO_SHIM; variant++) {
        struct world *world = world_ignoring_text(variant | VARIANT_USER);
        struct run *run =
            START(world, .shell = "umask 577; echo control >control.txt; : >secret.txt; echo ready; "
                                  "read -r line; stat -c %a control.txt; chmod 600 control.txt secret.txt; "
                                  "cat control.txt secret.txt");

        run_await(run, "ready\n");
        run_setup(world, APPEND);
        run_send(run, "\n");
        expect_the_users(run_wait(run));
        expect_out(run, "ready\n200\ncontrol\n");
    }
}

/* The watch cannot open these by their paths, to see whose close it has heard. */
Test(outside_writes, count_for_an_open_file_that_is_out_of_reach)
{
    static const char *const makings[] = {
        "mkdir d; umask 577; exec 3>d/secret.txt 4>d/control.txt",
        "mkdir d; exec 3>d/secret.txt 4>d/control.txt; chmod 200 d/secret.txt d/control.txt",
        "mkdir a; exec 3>a/secret.txt 4>a/control.txt; mv a d",
        "mkdir a; exec 3>a/secret.txt 4>a/control.txt; sleep 0.2",
    };
    static const char *const thens[] = { "exec 3>&- 4>&-; sleep 0.1", ":", "exec 5>>secret.txt 6>>control.txt" };

    for (size_t i = 0; i < ARRAY_LEN(makings) * ARRAY_LEN(thens); i++) {
        struct world *world = world_ignoring_text(i % 2 ? VARIANT_USER : VARIANT_USER | VARIANT_NO_SHIM);
        struct run *run =
            START(world, .shell = TEXT("%s; echo control >&4; echo ready; read -r line; cd d; command %s; "
                                       "chmod 600 control.txt secret.txt; cat control.txt secret.txt",
                                       makings[i / ARRAY_LEN(thens)], thens[i % ARRAY_LEN(thens)]));

        run_await(run, "ready\n");
        run_setup(world, "[ -e d ] || mv a d; cd d; " APPEND);
        await_hidden(world, "d/secret.txt");
        run_send(run, "\n");
        expect_out(run_wait(run), "ready\ncontrol\n");
        expect_denial(run, "read d/secret.txt");
        expect_out(RUN(world, .shell = "cat d/control.txt d/secret.txt"), "control\n");
    }
}

/* A watch that stayed would excuse the write as the other run's, or wait for a close. */
Test(outside_writes, count_for_a_closed_file_whose_folder_has_moved)
{
    struct world *world = world_ignoring_text(VARIANT_PLAIN);
    struct run *run =
        START(world, .shell = "mkdir a; perl -e 'for (qw(secret control) x 2) { open F, qq(>>a/$_.txt); close F } "
                              "rename q(a), q(d)'; echo ready; read -r line; cat d/control.txt d/secret.txt");

    run_await(run, "ready\n");
    await_settled(run);
    expect_clean(RUN(world, .shell = "echo control >>d/control.txt; echo b >>d/secret.txt"), "");
    FILE *open_file = fopen(world_path(world, "d/secret.txt"), "ae");
    cr_assert(fputs(CANARY, open_file) >= 0 && fflush(open_file) == 0);
    run_send(run, "\n");
    expect_out(run_wait(run), "ready\ncontrol\n");
    expect_denial(run, "read d/secret.txt");
    fclose(open_file);
}

Test(outside_writes, are_not_seen_in_a_closed_file_that_is_out_of_reach)
{
    expect_clean(RUN(world_ignoring_text(VARIANT_USER),
                     .shell = "mkdir a; perl -e 'for (qw(a/moved.txt shut.txt) x 2) { open F, qq(>>$_); close F } "
                              "chmod 0, q(shut.txt); rename q(a), q(d)'; sleep 0.4; stat -c %a shut.txt; "
                              "cat d/moved.txt; rm -r d; rm -f shut.txt"),
                 "0\n");
}

Test(outside_writes, are_not_seen_in_a_look_at_a_file_that_cannot_be_read)
{
    expect_clean(RUN(world_ignoring_text(VARIANT_USER),
                     .shell = "umask 577; echo a >f.txt; echo b >>f.txt; for i in $(seq 40); do ls >/dev/null; done; "
                              "sleep 0.1; chmod 600 f.txt; cat f.txt"),
                 "a\nb\n");
}

Test(outside_writes, leave_the_supervisor_descriptors_for_more_open_files_than_its_limit)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "script",
                "for my $part (1 .. 3) { for (1 .. 400) { open $files[$_], '>', \"$part-$_\" or die $! }\n"
                "select undef, undef, undef, 0.1; if (fork) { wait; exit $? >> 8 } }\n");
    expect_clean(RUN(world, .native = true, .shell = "ulimit -n 1024; @pegg-run@ -- perl script && ls | grep -c -e -"),
                 "1200\n");
}

Test(outside_writes, count_for_a_file_that_is_ignored_only_later)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "echo control >control.txt; echo a >secret.txt" THEN_TRY_IT);

    run_await(run, "ready\n");
    run_setup(world, APPEND "; echo '*.txt' >.gitignore");
    run_send(run, "\n");
    expect_the_users(run_wait(run));
    expect_out(run, "ready\ncontrol\n");
}

/* The run is stopped meanwhile, so that it finds both closes in its queue. */
Test(outside_writes, count_at_once_for_a_file_in_view)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "echo control >control.txt; exec 3>secret.txt; echo open; read -r line; "
                                            "exec 3>&-" THEN_TRY_IT);

    run_await(run, "open\n");
    kill(run->pid, SIGSTOP);
    run_send(run, "\n");
    run_await(run, "ready\n");
    run_setup(world, APPEND "; echo '*.txt' >.gitignore");
    kill(run->pid, SIGCONT);
    run_send(run, "\n");
    expect_the_users(run_wait(run));
    expect_file(run, "control.txt", NULL);
}

Test(outside_writes, count_for_other_runs_whatever_becomes_of_the_maker)
{
    static const struct {
        const char *making;
        int signal;
    } rows[] = {
        { "echo a >secret.txt", 0 },
        { "exec 3>secret.txt", 0 },
        { "echo a >secret.txt", SIGSTOP },
        { "echo a >secret.txt", SIGKILL },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_ignoring_text(VARIANT_PLAIN);
        struct run *maker = START(world, .shell = TEXT("%s; echo ready; read -r line", rows[i].making));

        run_await(maker, "ready\n");
        expect_clean(RUN(world, .shell = "cat secret.txt"), NULL);
        if (rows[i].signal)
            await_settled(maker);
        kill(maker->pid, rows[i].signal);
        run_setup(world, APPEND);
        if (!rows[i].signal)
            await_hidden(world, "secret.txt");
        expect_the_users(RUN(world, .shell = "cat secret.txt; rm secret.txt"));
        kill(maker->pid, SIGCONT);
        run_wait(maker);
    }
}

ParameterizedTestParameters(outside_writes, count_for_every_way_of_calling)
{
    return ways_all();
}

ParameterizedTest(struct way *way, outside_writes, count_for_every_way_of_calling)
{
    struct world *world = world_ignoring_text(way->variant);
    struct run *probe = way_start(way, world, (struct command){ 0 });

    cr_assert(str_starts(run_ask(probe, "write secret.txt template"), "ok"));
    cr_expect(strstr(run_ask(probe, "read secret.txt"), "template"));
    world_write(world, "secret.txt", CANARY);
    cr_expect_str_eq(run_ask(probe, "read secret.txt"), "EACCES");
    cr_expect_str_eq(run_ask(probe, "unlink secret.txt"), "EACCES");
    expect_file(run_wait(probe), "secret.txt", CANARY);
}

Test(outside_writes, are_not_seen_in_what_runs_do)
{
    /* Between the halves, the user reads the file and another run appends to it. */
    static const char *const halves[][2] = {
        { "exec 3>>a.txt", "echo 1 >&3; exec 3>&-" },
        { "exec 3>>a.txt 4>>a.txt 5>>a.txt", "echo 1 >&4; exec 3>&- 4>&- 5>&-" },
        { "exec 3>>a.txt", "echo 1 >>/dev/fd/3" },
        { "exec 3>>$TMPDIR/a; mv $TMPDIR/a a.txt", "echo 1 >&3" },
        { "mkdir d; exec 3>>d/a; mv d e; mv e/a a.txt", "echo 1 >&3" },
        { ": >a.txt", "chmod 600 a.txt; ln a.txt b; rm b; touch a.txt; echo 1 >>a.txt" },
        { ": >a.txt", "for i in $(seq 40); do : >>a.txt & done; wait; echo 1 >>a.txt" },
    };

    for (size_t i = 0; i < ARRAY_LEN(halves); i++) {
        struct world *world = world_ignoring_text(i % 2 ? VARIANT_USER : VARIANT_NO_SHIM);
        struct run *run =
            START(world, .shell = TEXT("%s; echo ready; read -r line; %s; cat a.txt", halves[i][0], halves[i][1]));

        run_await(run, "ready\n");
        run_setup(world, "cat a.txt");
        expect_clean(RUN(world, .shell = "echo 0 >>a.txt"), "");
        run_send(run, "\n");
        expect_clean(run_wait(run), "ready\n0\n1\n");
        expect_clean(RUN(world, .shell = "cat a.txt; rm a.txt"), "0\n1\n");
    }
}

/* In a user namespace, the limit is the test's own. */
Test(outside_writes, a_file_that_cannot_be_watched_is_hidden)
{
    static const char *const limits[] = { "max_inotify_instances", "max_inotify_watches" };
    struct world *world = world_ignoring_text(VARIANT_PLAIN);

    if (RUN(world, .native = true, .shell = "unshare -r sh -c 'echo 0 >/proc/sys/user/max_inotify_watches'")->status)
        cr_skip_test("no user namespaces");
    for (size_t i = 0; i < ARRAY_LEN(limits); i++) {
        const char *line = "echo 0 >/proc/sys/user/$0; @pegg-run@ -- sh -c 'echo a >b; cat b; rm b; echo a >$0.txt; "
                           "cat $0.txt' $0";
        const struct run *run = RUN(world, .native = true, .argv = ARGS("unshare", "-r", "sh", "-c", line, limits[i]));

        expect_out(run, "a\n");
        expect_err_has(run, "raise fs.inotify.max_user_");
        expect_denial(run, "ignored by .gitignore:1");
        expect_file(run, "b", NULL);
    }
}

/* Each of these is over within a round of the watch. */
#define MAKE "sub make { open my $file, '>', shift or die $!; $file } "

Test(outside_writes, count_in_a_folder_that_took_a_watched_ones_name)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "d/\n");
    world_write(world, "script",
                MAKE "mkdir 'a'; mkdir 'c'; make 'a/x'; rename 'a', 'b'; rename 'c', 'a'; make 'a/secret'; "
                     "make 'a/y'; syswrite STDOUT, \"ready\\n\"; <STDIN>; "
                     "my $open = make 'a/control'; rename 'a', 'd'; print $open \"control\\n\"");
    struct run *run = START(world, .shell = "perl script; sleep 0.1; cat d/control d/secret");

    run_await(run, "ready\n");
    world_write(world, "a/secret", CANARY "\n");
    run_send(run, "\n");
    expect_out(run_wait(run), "ready\ncontrol\n");
    expect_denial(run, "read d/secret");
}

/* While the supervisor is stopped it reads no event, so the kernel would merge the two closes. */
Test(outside_writes, count_when_the_run_closes_the_file_right_after)
{
    const char *const openings[] = {
        "mkdir d; exec 3>d/secret",
        "mkdir d; exec 3>d/secret; sleep 0.1",
        "mkdir d; : >d/secret; sleep 0.2; exec 3>>d/secret",
        "mkdir a; exec 3>a/secret; sleep 0.1; mv a d",
        "mkdir -m 300 d; exec 3>d/secret",
        "mkdir a d; exec 3>a/secret; mv a/secret d",
        "mkdir d; exec 3>d/secret; mv d a; mkdir d; mv a/secret d",
    };

    for (size_t i = 0; i < 4 * ARRAY_LEN(openings); i++) {
        struct world *world = world_new(i % 4 < 2 ? VARIANT_USER : VARIANT_USER | VARIANT_NO_SHIM);

        world_write(world, ".gitignore", i % 2 ? "d/\n" : "");
        struct run *run =
            START(world, .shell = TEXT("%s; echo ready; read -r x; exec 3>&-; echo closed; "
                                       "read -r x; sleep 0.1; echo control >d/control; cat d/control d/secret",
                                       openings[i / 4]));

        run_await(run, "ready\n");
        cr_assert_eq(kill(run->pid, SIGSTOP), 0);
        run_setup(world, "sleep 0.05; echo d/ >.gitignore; echo " CANARY " >>d/secret");
        cr_expect_str_eq(run_ask(run, ""), "closed");
        cr_assert_eq(kill(run->pid, SIGCONT), 0);
        run_send(run, "\n");
        expect_out(run_wait(run), "ready\nclosed\ncontrol\n");
        expect_denial(run, "read d/secret");
    }
}

Test(outside_writes, count_under_another_name_from_the_start)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = START(world, .shell = "echo control >control.txt; echo a >secret.txt" THEN_TRY_IT);

    run_await(run, "ready\n");
    cr_assert_eq(kill(run->pid, SIGSTOP), 0);
    run_setup(world, "ln secret.txt @out@/name; echo " CANARY " >>@out@/name; rm @out@/name; echo '*.txt' >.gitignore");
    cr_assert_eq(kill(run->pid, SIGCONT), 0);
    run_send(run, "\n");
    expect_the_users(run_wait(run));
    expect_out(run, "ready\ncontrol\n");
}

Test(outside_writes, are_not_seen_in_the_close_of_an_earlier_file_of_that_name)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "moved", "the user's");
    world_write(world, "script",
                MAKE "make 'first'; open F, '>>', 'moved'; close F; rename 'moved', 'old'; make 'moved'; "
                     "my $old = make 'removed'; unlink 'removed'; make 'removed'; make 'last'; close $old");
    expect_clean(RUN(world, .shell = "perl script; rm moved removed"), "");
}

Test(outside_writes, are_not_seen_in_the_close_of_a_removed_file_of_the_users)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "removed", "the user's");
    world_write(world, "script", MAKE "make 'first'; make 'removed'; unlink 'removed'; make 'removed'");
    expect_status(RUN(world, .options = ARGS("--allow-delete", "removed"), .shell = "perl script"), 0);
    expect_clean(RUN(world, .shell = "rm removed"), "");
}
