/* --show-refused. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "broker/calls.h"
#include "broker/refusals.h"
#include "common/kernel.h"
#include "tests/support/run.h"

Test(refused, each_silent_refusal_is_named_once_and_gets_the_same_answer)
{
    const char *calls = test_keep(xformat(
        "syscall %d 1 zeros; syscall %d 1 zeros; syscall %d -1 %d zeros; syscall %d %d; syscall 1000; socket %d %d; "
        "syscall %d -1 zeros 1 %d zeros 16; syscall %d %d file zeros 24; read @home@/.netrc; read @out@/file; read "
        "file",
        SYS_io_uring_setup, SYS_io_uring_setup, SYS_ioctl, TIOCLINUX, SYS_unshare, CLONE_NEWUSER | 1, AF_UNIX,
        SOCK_DGRAM, SYS_sendto, MSG_FASTOPEN, SYS_openat2, -100));
    static const char *const lines[] = {
        "refused io_uring_setup() in probe: ENOSYS\n",    "refused ioctl(_, 0x541c) in probe: ENOTTY\n",
        "refused unshare(0x10000001) in probe: EPERM\n",  "refused system call 1000 in probe: ENOSYS\n",
        "refused socket(0x1, 0x2, 0) in probe: EACCES\n", "refused sendto(_, _, _, 0x20000000) in probe: EOPNOTSUPP\n",
        "refused openat2() in probe: ENOSYS\n",           "/.netrc) in probe: EACCES\n",
    };

    for (unsigned variant = 0; variant <= VARIANT_ABI_2; variant += VARIANT_ABI_2) {
        struct world *world = world_new(variant);

        run_setup(world, "echo text | tee file @out@/file @home@/.netrc");
        const struct run *plain = RUN(world, .argv = ARGS("@fixtures@/probe", calls));
        const struct run *run = RUN(world, .options = ARGS("--show-refused"), .argv = ARGS("@fixtures@/probe", calls));

        expect_err_lacks(plain, "refused");
        expect_out_has(plain, "ok text");
        expect_out(run, plain->out);
        for (size_t i = 0; i < ARRAY_LEN(lines); i++)
            expect_that(run, count_occurrences(run->err, lines[i]) == 1, "%s", lines[i]);
        expect_err_lacks(run, "/elsewhere/file) in");
    }
}

Test(refused, a_call_of_another_abi_is_never_taken_for_one_of_ours)
{
    for (size_t i = 0; i < call_count; i++) {
        cr_expect_eq(refusal_of(&(struct seccomp_data){ .nr = call_table[i].number, .arch = 3 }), -ENOSYS);
        cr_expect(call_table[i].handling == CALL_ALLOWED || call_table[i].title[0], "row %zu has no name", i);
    }
}
