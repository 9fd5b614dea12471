/* What a call can do to the processes of another. */
#include <signal.h>

#include "tests/e2e/sessions/session.h"

TestSuite(processes, .timeout = 120);

static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_USER | VARIANT_ABI_2 | VARIANT_NO_SHIM };

Test(processes, later_calls_list_and_end_them)
{
    static const char *const lines[] = {
        "kill @pid@",
        "kill -9 -$(ps -o pgid= -p @pid@ | tr -d ' ')",
        "pkill -f '^sleep 1000'",
    };

    for (size_t i = 0; i < ARRAY_LEN(variants) * ARRAY_LEN(lines); i++) {
        struct world *world = session_world(variants[i % ARRAY_LEN(variants)]);
        pid_t pid = mark_pid(world, "@pid@", CALL(world, SLEEPER));

        expect_clean(CALL(world, "pgrep sleep; ps -eo args | grep ^sleep; pgrep pegg; true"), "@pid@\nsleep 1000\n");
        cr_expect(is_running(pid));
        expect_clean(CALL(world, lines[i / ARRAY_LEN(variants)]), "");
        expect_end_of(pid);
        session_stop(world);
    }
}

#define BY_PIDFD "import os, signal, sys; signal.pidfd_send_signal(os.pidfd_open(int(sys.argv[1])), 9)"

Test(processes, a_pidfd_reaches_the_session_and_nothing_else)
{
    struct world *world = session_world(VARIANT_PLAIN);
    pid_t pid = mark_pid(world, "@pid@", CALL(world, SLEEPER));

    if (world->variant & VARIANT_OUTER_FILTER) {
        session_stop(world);
        cr_skip_test("there pidfd_send_signal is ENOSYS");
    }
    world_mark(world, "@keeper@", "%d", parent_of(pid));
    expect_err_has(CALL(world, "python3 -Sc '" BY_PIDFD "' @keeper@"), "PermissionError");
    cr_expect(is_running(pid));
    expect_clean(CALL(world, "python3 -Sc '" BY_PIDFD "' @pid@"), "");
    expect_end_of(pid);
    /* As killall does it. */
    pid = mark_pid(world, "@second@", CALL(world, SLEEPER));
    expect_clean(
        CALL(world, "python3 -Sc 'import os, signal; signal.pidfd_send_signal(os.open(\"/proc/@second@\", 0), 9)'"),
        "");
    expect_end_of(pid);
    session_stop(world);
}

Test(processes, no_signal_reaches_pegg_run_another_session_or_the_outside)
{
    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        struct world *world = session_world(variants[i]);
        struct run *outside = START(world, .native = true, .argv = ARGS("cat"));
        pid_t pid = mark_pid(world, "@pid@", CALL(world, SLEEPER)), keeper = parent_of(pid);
        const pid_t others[] = { keeper, parent_of(keeper), session_holder(world), outside->pid,
                                 mark_pid(world, "@other@", CALL(world, SLEEPER, "--session", "other")) };

        for (size_t j = 0; j < ARRAY_LEN(others); j++) {
            AUTO_FREE char *line = xformat("kill -9 %d || kill -9 -%d || ls /proc/%d || echo refused", others[j],
                                           getpgid(others[j]), others[j]);

            expect_out(CALL(world, line), "refused\n");
            cr_expect(is_running(others[j]));
        }
        cr_expect(is_running(pid));
        expect_status(run_wait(outside), 0);
        expect_clean(RUN(world, .options = ARGS("sessions", "stop", "other")), "");
        session_stop(world);
    }
}

Test(processes, their_environment_memory_and_descriptors_are_closed)
{
    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        struct world *world = session_world(variants[i]);

        world_write(world, "@out@/file", "hush");
        mark_pid(world, "@pid@",
                 CALL(world, "cd @out@; sleep 1000 3<file & echo $!", "--allow-read", "@out@", "--env", "WORD=hush"));
        struct run *run = CALL(world, "cd /proc/@pid@; cat comm; for f in environ task/@pid@/environ mem maps fd/3 "
                                      "fdinfo/3 cwd/file root@out@/file; do true <$f && echo opened $f; done");
        expect_out(run, "sleep\n");
        /* PTRACE_SEIZE, and pidfd_getfd. */
        run = CALL(world, "python3 -Sc 'import ctypes, os; c = ctypes.CDLL(None); "
                          "print(c.ptrace(0x4206, @pid@, 0, 0), c.syscall(438, os.pidfd_open(@pid@), 3, 0))'");
        expect_out(run, "-1 -1\n");
        session_stop(world);
    }
}

Test(processes, the_links_that_lsof_reads_are_shown)
{
    struct world *world = session_world(VARIANT_USER);
    struct run *outside = START(world, .native = true, .argv = ARGS("cat"));

    world_mark(world, "@outside@", "%d", outside->pid);
    mark_pid(world, "@pid@", CALL(world, "sleep 1000 3<probe & echo $!"));
    expect_out(CALL(world, "lsof -w -Fn -a -p @pid@ -d 3 | tail -1; stat -Lc %F /proc/@pid@/fd/3 /proc/@outside@/fd/0; "
                           "readlink /proc/@pid@/cwd /proc/@outside@/cwd"),
               "n@ws@/probe\nregular file\n@ws@\n");
    expect_status(run_wait(outside), 0);
    session_stop(world);
}

Test(processes, a_wider_call_can_only_be_ended_and_a_read_only_run_only_lists)
{
    struct world *world = session_world(VARIANT_PLAIN);
    pid_t pid = mark_pid(world, "@pid@", CALL(world, SLEEPER, "--allow-read", "@out@"));
    struct run *run = CALL(world, "kill -USR1 @pid@");

    expect_status(run, 1);
    expect_err_has(run, "its call has rights that this one lacks");
    expect_clean(CALL(world, "kill -STOP @pid@; kill -CONT @pid@"), "");
    expect_out(RUN(world, .options = JOINING("--agent", "explorer"), .argv = ARGS("cat", "/proc/@pid@/comm")),
               "sleep\n");
    expect_out_has(RUN(world, .options = JOINING("--agent", "explorer"), .argv = ARGS("./probe", "kill @pid@ 9")),
                   "EPERM");
    cr_expect(is_running(pid));
    expect_clean(CALL(world, "kill -USR1 @pid@", "--allow-read", "@out@"), "");
    expect_end_of(pid);
    session_stop(world);
}
