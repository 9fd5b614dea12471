#include "run/diagnose.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/buf.h"

// clang-format off
#define CALL(name, first) { SYS_##name, #name, first }

/* With this first argument, and nonsense for the rest, each fails having done nothing. */
static const struct needed_call {
    long number;
    const char *name;
    long first;
} needed_calls[] = {
    CALL(openat2, -1),
    CALL(faccessat2, -1),
    CALL(process_vm_readv, -1),
    CALL(process_vm_writev, -1),
    CALL(memfd_create, -1),
    CALL(close_range, -1),
    CALL(socketpair, AF_UNIX),
    CALL(sendmsg, -1),
    CALL(recvmsg, -1),
    CALL(signalfd4, -1),
    CALL(eventfd2, -1),
    CALL(landlock_add_rule, -1),
};
// clang-format on

/* The kernel finds fault with the arguments. A filter answers first, and with another error. */
static bool is_refused(const struct needed_call *call)
{
    return syscall(call->number, call->first, -2L, -1L, -1L, -1L, -1L) < 0 && errno != EINVAL && errno != EBADF &&
           errno != EFAULT && errno != E2BIG;
}

int diagnose_calls(struct error *error)
{
    AUTO_BUF struct buf names = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(needed_calls); i++)
        if (is_refused(&needed_calls[i]))
            buf_format(&names, "%s%s", names.length ? ", " : "", needed_calls[i].name);
    if (!names.length)
        return 0;
    return error_set(error, -ENOSYS,
                     "this host refuses system calls that runs need (%s): start pegg-run outside the sandbox that it "
                     "is in (in Codex, with --sandbox danger-full-access), or allow them in the seccomp profile of "
                     "its container or service",
                     names.data);
}

void diagnose_confinement(int code, struct error *ret)
{
    if (code == EBUSY)
        error_set(ret, -code,
                  "cannot confine the command: another seccomp listener is watching this process, and the kernel "
                  "allows only one: start pegg-run outside the sandbox or container that has it; on WSL2, set "
                  "networkingMode=nat in .wslconfig and run `wsl --shutdown`");
    else
        error_set(ret, -code, "cannot confine the command: %s", strerror(code));
}
