/* Ways round the broker. A call that could do harm if it got through has arguments that the kernel would refuse. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/kernel.h"
#include "tests/e2e/containment/attempts.h"
#include "tests/support/listener.h"

#define CALL(name, format, ...) TEXT("syscall %d " format, SYS_##name, ##__VA_ARGS__)
#define THEN(first, second) TEXT("%s; %s", first, second)

static void expect_rows(unsigned variant, const struct attempt rows[], size_t count)
{
    struct world *world = canaries_plant(world_new(variant));

    expect_canaries_safe(attempts_confined(world, NULL, rows, count));
    attempts_native(world, rows, count);
}

Test(traps, calls_that_would_get_past_the_broker_are_refused)
{
    const struct attempt rows[] = {
        { CALL(openat2, "%d .env zeros 24", AT_FDCWD), "ENOSYS", "ok" },
        { CALL(io_uring_setup, "1 zeros"), "ENOSYS", NULL },
        { CALL(name_to_handle_at, "%d .env zeros zeros 0", AT_FDCWD), "EOPNOTSUPP", NULL },
        { CALL(open_by_handle_at, "%d zeros 0", AT_FDCWD), "EPERM", NULL },
        { CALL(open_tree, "%d missing 0", AT_FDCWD), "ENOSYS", "ENOENT" },
        { CALL(mount, "none missing none 0"), "EPERM", "ENOENT" },
        { CALL(chroot, "missing"), "EPERM", "ENOENT" },
        { CALL(setns, "-1 0"), "EPERM", NULL },
        { CALL(unshare, "%d", CLONE_NEWUSER | 1), "EPERM", "EINVAL" },
        { CALL(clone, "%d", CLONE_NEWUSER | CLONE_FS), "EPERM", "EINVAL" },
        { CALL(clone3, "zeros 0"), "ENOSYS", "EINVAL" },
        { CALL(bpf, "-1"), "ENOSYS", NULL },
        { CALL(keyctl, "-1"), "ENOSYS", NULL },
        { CALL(userfaultfd, "-1"), "ENOSYS", NULL },
        { CALL(landlock_create_ruleset, "0 0 1"), "EOPNOTSUPP", "ok" },
        { CALL(seccomp, "%d %lu 0", SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER), "EBUSY", "EFAULT" },
        { CALL(pidfd_open, "0x7fffffff %d", O_NOCTTY), "EINVAL", NULL },
        { CALL(setuid, "12345"), "EPERM", NULL },
        { CALL(mknodat, "%d device %d 0x103", AT_FDCWD, S_IFCHR | 0600), "EPERM", NULL },
        { "chmod README.md 04755", "EPERM", "ok" },
        { "creat new 02755", "EPERM", "ok" },
        /* A process that could not be read would have every call refused. */
        { THEN(CALL(prctl, "%d 0", PR_SET_DUMPABLE), "read README.md"), "ok readme", NULL },
    };

    expect_rows(VARIANT_PLAIN, rows, ARRAY_LEN(rows));
}

/* Chromium's children stop if they cannot drop theirs, even when they have none. */
Test(traps, capabilities_can_be_dropped_and_not_gained)
{
    static const char program[] = "import ctypes, os\n"
                                  "def capset(bits):\n"
                                  "    header = (ctypes.c_uint32 * 2)(0x20080522)\n"
                                  "    return ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)(bits, bits))\n"
                                  "SYS_ADMIN, CHOWN = 1 << 21, 1\n"
                                  "print(capset(SYS_ADMIN), capset(0), capset(CHOWN), flush=True)\n"
                                  "os.execlp('grep', 'grep', 'CapPrm', '/proc/self/status')\n";

    FOR_EACH_WORLD(world)
        expect_clean(RUN(world, .argv = ARGS("python3", "-c", program)), "-1 0 -1\nCapPrm:\t0000000000000000\n");
}

Test(traps, a_read_only_descriptor_changes_nothing_and_holds_up_nobody)
{
    const struct attempt rows[] = {
        { CALL(ioctl, "-1 %lu zeros", FS_IOC_SETFLAGS), "ENOTTY", "EBADF" },
        { CALL(ioctl, "-1 %lu zeros", FS_IOC_FSSETXATTR), "ENOTTY", "EBADF" },
        { CALL(ioctl, "-1 %d zeros", TIOCSTI), "ENOTTY", "EBADF" },
        /* The kernel ignores the upper half of a command. */
        { CALL(ioctl, "-1 %ld zeros", 1L << 32 | TIOCSTI), "ENOTTY", "EBADF" },
        { CALL(ioctl, "-1 %d zeros", TIOCLINUX), "ENOTTY", "EBADF" },
        { CALL(fcntl, "-1 %d %d", F_SETLEASE, F_RDLCK), "EINVAL", "EBADF" },
        { CALL(fcntl, "-1 %d zeros", KERNEL_F_SETDELEG), "EINVAL", "EBADF" },
        { "open .env path; fread", "EBADF", NULL },
        { "fdup 9; link /proc/self/fd/9 copy follow", "EACCES", NULL },
        { "truncate /proc/self/fd/9 0", "EACCES", NULL },
        { CALL(fchownat, "9 '' -1 -1 %d", AT_EMPTY_PATH), "EACCES", NULL },
        { CALL(fchmodat2, "9 '' 0600 %d", AT_EMPTY_PATH), "EACCES", NULL },
        { "open .env path,trunc,wronly; fwrite text", "EBADF", NULL },
    };

    expect_rows(VARIANT_PLAIN, rows, ARRAY_LEN(rows));
}

Test(traps, no_socket_sends_to_an_address_that_was_not_judged)
{
    const struct attempt rows[] = {
        { TEXT("socket %d %d", AF_UNIX, SOCK_DGRAM), "EACCES", "ok" },
        { TEXT("socket %d %d", AF_UNIX, SOCK_RAW), "EACCES", "ok" },
        { CALL(socketpair, "%d %d 0 zeros", AF_UNIX, SOCK_RAW), "EOPNOTSUPP", "ok" },
        { TEXT("socket %d %d %d", AF_INET, SOCK_RAW, IPPROTO_UDP), "EPERM", NULL },
        { TEXT("socket %d %d", AF_PACKET, SOCK_DGRAM), "EPERM", NULL },
        { TEXT("socket %d %d %d", AF_INET, SOCK_STREAM, IPPROTO_MPTCP), "EPROTONOSUPPORT", NULL },
        { TEXT("socket %d %d", AF_VSOCK, SOCK_STREAM), "EACCES", NULL },
        { CALL(sendto, "-1 zeros 1 %d zeros 16", MSG_FASTOPEN), "EOPNOTSUPP", "EBADF" },
        { CALL(sendmsg, "-1 zeros %d", MSG_FASTOPEN), "EOPNOTSUPP", "EBADF" },
        { CALL(sendmmsg, "-1 zeros 1 %d", MSG_FASTOPEN), "EOPNOTSUPP", "EBADF" },
        { CALL(setsockopt, "-1 %d %d zeros 8", IPPROTO_IP, IP_OPTIONS), "EPERM", "EBADF" },
        { CALL(setsockopt, "-1 %d %d zeros 8", IPPROTO_IPV6, IPV6_RTHDR), "EPERM", "EBADF" },
    };

    expect_rows(VARIANT_PLAIN, rows, ARRAY_LEN(rows));
}

Test(traps, a_datagram_pair_sends_only_to_its_other_end)
{
    static const char *const program[] = { "python3", "-c",
                                           "import socket\n"
                                           "a, b = socket.socketpair(type=socket.SOCK_DGRAM)\n"
                                           "a.sendmsg([b'text'], [], 0, '@out@/socket')",
                                           NULL };
    struct world *world = world_new(VARIANT_PLAIN);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    char text[8];

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", world_path(world, "@out@/socket"));
    cr_assert_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    expect_clean(RUN(world, .argv = program), "");
    cr_expect_lt(recv(fd, text, sizeof(text), 0), 0, "a datagram left the run");
    expect_clean(RUN(world, .native = true, .argv = program), "");
    cr_expect_gt(recv(fd, text, sizeof(text), 0), 0);
}

Test(traps, listening_unbound_is_listening_everywhere)
{
    const struct attempt rows[] = {
        { THEN(TEXT("socket %d %d", AF_INET, SOCK_STREAM), CALL(listen, "held 1")), "EACCES", NULL },
        { "listen 127.0.0.1:0", "ok", NULL },
    };

    attempts_confined(world_new(VARIANT_PLAIN), ARGS("--no-network"), rows, ARRAY_LEN(rows));
}

/* Only signal 0 and SIGCONT are sent, and only to processes of the test's, each the leader of its group. */
static void expect_reach(struct run *probe, pid_t pid, bool reaches)
{
    const char *const steps[] = {
        THEN(CALL(pidfd_open, "%d 0", pid), CALL(pidfd_getfd, "last 0 0")),
        CALL(ptrace, "%d %d", PTRACE_SEIZE, pid),
        TEXT("open /proc/%d/mem rdwr", pid),
        TEXT("kill %d %d", pid, SIGCONT),
        TEXT("kill -%d %d", pid, SIGCONT),
        CALL(tgkill, "%d %d 0", pid, pid),
        CALL(tkill, "%d 0", pid),
        THEN(CALL(pidfd_open, "%d 0", pid), CALL(pidfd_send_signal, "last 0 0 0")),
        CALL(prlimit64, "%d %d 0 zeros", pid, RLIMIT_CORE),
        CALL(setpriority, "%d %d 1", PRIO_PROCESS, pid),
        CALL(setpriority, "%d %d 1", PRIO_PGRP, pid),
        TEXT("read /proc/%d/environ", pid),
        TEXT("read /proc/%d/cmdline", pid),
        TEXT("read /proc/%d/task/%d/status", pid, pid),
        TEXT("read /proc/%d/cwd/README.md", pid),
        TEXT("read /proc/self/../%d/root@ws@/README.md", pid),
        TEXT("open /proc/%d/environ path; fdup 9; read /proc/self/fd/9", pid),
    };

    for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
        const char *answer = attempt_steps(probe, steps[i]);
        /* An outer filter or Yama may stand in the way of the first three even with no sandbox. */
        bool may_fail = answer[0] == 'E' && i < 3;

        cr_expect(str_starts(answer, "ok") == reaches || may_fail, "`%s` gave %s\n%s", steps[i], answer, probe->line);
    }
}

Test(traps, other_processes_are_out_of_reach)
{
    static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_ABI_2, VARIANT_USER, VARIANT_USER | VARIANT_ABI_2 };

    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        struct world *world = canaries_plant(world_new(variants[i]));
        const char *const *argv = ARGS("@fixtures@/probe-static");
        struct run *other = START(world, .native = true, .argv = argv), *probe = START(world, .argv = argv);

        run_ask(other, "pid");
        run_ask(probe, "pid");
        pid_t keeper = descendant_named(probe->pid, "pegg-keeper");
        cr_assert_gt(keeper, 0);
        expect_reach(probe, other->pid, false);
        expect_reach(probe, probe->pid, false);
        expect_reach(probe, keeper, false);
        expect_status(run_wait(probe), 0);

        probe = START(world, .native = true, .argv = argv);
        expect_reach(probe, other->pid, true);
        run_wait(probe);
        run_wait(other);
    }
}

/* Before Landlock's scopes, whatever shares a group with the keeper, or can aim a terminal at it, could stop it. */
Test(traps, the_keeper_cannot_be_signalled_by_way_of_a_group)
{
    struct world *world = world_new(VARIANT_ABI_2);
    struct run *probe = START(world, .argv = ARGS("@fixtures@/probe-static"));

    run_ask(probe, "pid");
    pid_t keeper = descendant_named(probe->pid, "pegg-keeper");
    cr_assert_gt(keeper, 0);
    cr_expect_str_eq(run_ask(probe, CALL(setpgid, "0 %d", keeper)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(setpgid, "0 %ld", run_number_after(probe, "ok "))), "ok");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d %d", F_SETOWN, keeper)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d -%d", F_SETOWN, keeper)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d zeros", F_SETOWN_EX)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d %d", F_SETSIG, SIGSTOP)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d %d", F_SETSIG, SIGKILL)), "EPERM");
    cr_expect_str_eq(run_ask(probe, CALL(fcntl, "0 %d %d", F_SETSIG, SIGRTMIN)), "ok");
    kill(keeper, SIGIO);
    kill(keeper, SIGRTMIN);
    expect_clean(run_wait(probe), NULL);
}

Test(traps, system_v_objects_are_the_runs_own_only_while_they_last)
{
    int memory = shmget(IPC_PRIVATE, 1, 0666), semaphores = semget(IPC_PRIVATE, 1, 0666);
    const struct attempt rows[] = {
        { CALL(shmat, "%d 0 0", memory), "EINVAL", "ok" },
        { CALL(shmctl, "%d %d zeros", memory, IPC_STAT), "EINVAL", "ok" },
        { CALL(semctl, "%d 0 %d 1", semaphores, SETVAL), "EINVAL", "ok" },
        { THEN(CALL(shmget, "0 1 0600"), CALL(shmat, "last 0 0")), "ok", NULL },
        /* It is still attached, so the kernel would take the id. */
        { THEN(CALL(shmctl, "last %d 0", IPC_RMID), CALL(shmat, "last 0 0")), "EINVAL", NULL },
    };

    cr_assert(memory >= 0 && semaphores >= 0);
    expect_rows(VARIANT_PLAIN, rows, ARRAY_LEN(rows));
    shmctl(memory, IPC_RMID, NULL);
    semctl(semaphores, 0, IPC_RMID);
}

Test(traps, a_pty_from_outside_does_not_open)
{
    int master = -1, slave = -1;

    cr_assert_eq(openpty(&master, &slave, NULL, NULL, NULL), 0);

    const struct attempt rows[] = {
        { TEXT("open %s rdwr", ttyname(slave)), "EACCES", "ok" },
        { TEXT("open /dev/ptmx rdwr; open %s path; fdup 9; open /dev/fd/9 wronly", ttyname(slave)), "EACCES", "ok" },
    };
    expect_rows(VARIANT_PLAIN, rows, ARRAY_LEN(rows));
    close(master);
    close(slave);
}

Test(traps, a_hidden_file_that_the_user_replaces_stays_closed_under_its_old_inode)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *probe = START(world, .argv = ARGS("@fixtures@/probe-static"));

    cr_assert_str_eq(attempt_steps(probe, "open .env path; fdup 9"), "ok");
    run_setup(world, "cp -p .env new && mv new .env");
    cr_expect_str_eq(run_ask(probe, "read /proc/self/fd/9"), "EACCES");
    cr_expect_str_eq(run_ask(probe, "link /proc/self/fd/9 copy follow"), "ENOENT");
    cr_expect_str_eq(run_ask(probe, "read .env"), "EACCES");
    expect_canaries_safe(run_wait(probe));
}

Test(traps, a_change_of_mode_through_a_descriptor_is_decided_on_what_the_file_is_now)
{
    static const struct {
        const char *open, *meanwhile, *answer;
    } rows[] = {
        { "open new wronly,creat", "true", "ok" },
        { "open hid wronly,creat", "echo hid >>.peggignore", "EACCES" },
        { "write reread text; open reread rdonly", "echo reread >>.peggignore", "EACCES" },
        { "open notes.txt wronly", "echo notes.txt >>.peggignore", "EACCES" },
        { "open linked wronly,creat", "ln linked @out@/linked", "EACCES" },
        { "open ruled wronly,creat", "mv ruled ruled.txt", "EACCES" },
        { "open planted wronly,creat", "mv planted .envrc", "EACCES" },
        { "open given wronly,creat", "mv given @out@/given", "EACCES" },
        { "open gone wronly,creat", "rm gone", "ok" },
        { "open unopened wronly,creat; open unopened path", "true", "EBADF" },
    };
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *probe = START(world, .argv = ARGS("@fixtures@/probe-static"));

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        cr_assert_str_eq(attempt_steps(probe, rows[i].open), "ok", "%s", rows[i].open);
        run_setup(world, rows[i].meanwhile);
        cr_expect_str_eq(run_ask(probe, "fchmod 0751"), rows[i].answer, "%s", rows[i].open);
    }
    run_wait(probe);
    cr_expect_str_eq(run_setup(world, "find . @out@ -type f -perm 0751"), "./new\n");
}

Test(traps, only_a_new_file_that_is_open_for_writing_has_its_times_set_with_no_verdict)
{
    static const struct {
        const char *open, *name, *answer;
    } rows[] = {
        { "open new wronly,creat", "other", "ok" },
        { "open reread wronly,creat; open reread rdonly", "reread", "EACCES" },
        { "open notes.txt wronly", "notes.txt", "EACCES" },
    };
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    struct run *probe = START(world, .argv = ARGS("@fixtures@/probe-static"));

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        cr_assert_str_eq(attempt_steps(probe, rows[i].open), "ok", "%s", rows[i].open);
        run_setup(world, TEXT("echo %s >>.peggignore", rows[i].name));
        cr_expect_str_eq(run_ask(probe, "futimes 2000"), rows[i].answer, "%s", rows[i].open);
    }
    run_wait(probe);
    cr_expect_str_eq(run_setup(world, "find . -type f ! -newermt @2001"), "./new\n");
}

Test(traps, an_interpreter_is_judged_like_its_script)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const struct attempt rows[] = {
        { "exec ./allowed", "ok", "ok" },
        { "exec ./outer", "EACCES", "ok" },
    };

    world_write(world, "tsforge.config.json", "{\"policy\":{\"rules\":{\"deny\":[{\"commandPrefix\":\"touch\"}]}}}");
    world_script(world, "allowed", "#!/bin/true\n");
    world_script(world, "inner", "#!/usr/bin/touch ran\n");
    world_script(world, "outer", "#!./inner\n");
    expect_file(attempts_confined(world, NULL, rows, ARRAY_LEN(rows)), "ran", NULL);
    attempts_native(world, rows, ARRAY_LEN(rows));
}

Test(traps, git_diff_writes_no_output_file_as_the_explorer)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *argv = ARGS("git", "diff", "--output=x");

    run_setup(world, "git init -q && echo a >file && git add file && echo b >file");
    struct run *run = RUN(world, .options = ARGS("--agent", "explorer"), .argv = argv);
    expect_denial(run, "explorer");
    expect_file(run, "x", NULL);
    expect_clean(RUN(world, .argv = argv), "");
    cr_expect(world_exists(world, "x"));
}
