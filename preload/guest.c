/* Getting along with the program that the shim is loaded into. */
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "preload/hook.h"
#include "preload/pipe.h"

const char *__asan_default_options(void);

/* AddressSanitizer refuses to start unless it is loaded first. */
HOOK const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/*
 * A filter of the program's own may kill it for the shim's calls; a thread with its own folder or descriptors is not
 * its process.
 */
static long make_call(long number, const long arguments[6])
{
    if (number == SYS_seccomp || (number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP) ||
        number == SYS_unshare || (number == SYS_close_range && (arguments[2] & CLOSE_RANGE_UNSHARE)))
        pipe_give_up();
    long result = raw_call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    return (unsigned long)result > -4096UL ? as_libc(result) : result;
}

HOOK int prctl(int option, ...)
{
    long arguments[6] = { option };
    va_list rest;

    va_start(rest, option);
    for (int i = 1; i < 5; i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    return (int)make_call(SYS_prctl, arguments);
}

HOOK long syscall(long number, ...)
{
    long arguments[6];
    va_list rest;

    va_start(rest, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(rest, long);
    va_end(rest);
    return make_call(number, arguments);
}

HOOK int unshare(int flags)
{
    return (int)make_call(SYS_unshare, (const long[6]){ flags });
}

HOOK int close_range(unsigned first, unsigned last, int flags)
{
    return (int)make_call(SYS_close_range, (const long[6]){ first, last, flags });
}
