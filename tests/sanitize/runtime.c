/* Linked into a sanitized pegg-run and judge, which tests start with an environment of their own. */
#include "tests/sanitize/sanitize.h"

#define QUOTED(value) #value
#define STATUS_OPTION(status) "exitcode=" QUOTED(status) ":"
#define FIRST_REPORT_ENDS_IT STATUS_OPTION(SANITIZER_STATUS) "halt_on_error=1:"

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__tsan_default_options(void);
int __lsan_is_turned_off(void);
int __lsan_do_recoverable_leak_check(void) __attribute__((weak));
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);

static pid_t supervisor;

/* The search for leaks stops the threads by ptrace, which a nested run may not use. */
int __lsan_is_turned_off(void)
{
    return getenv("PEGG_SANDBOX") != NULL;
}

/* In a nested run the shim is loaded ahead of the sanitizer's library. */
const char *__asan_default_options(void)
{
    return FIRST_REPORT_ENDS_IT "verify_asan_link_order=0";
}

const char *__ubsan_default_options(void)
{
    return FIRST_REPORT_ENDS_IT "print_stacktrace=1";
}

/* The supervisor leaves with its threads at work. */
const char *__tsan_default_options(void)
{
    return FIRST_REPORT_ENDS_IT "report_thread_leaks=0:atexit_sleep_ms=0";
}

__attribute__((constructor)) static void note_supervisor(void)
{
    supervisor = getpid();
}

/* The search for leaks is an exit handler, which _exit() skips. A forked child has lost the other threads' stacks. */
void __wrap__exit(int status)
{
    bool leaks = __lsan_do_recoverable_leak_check && getpid() == supervisor && __lsan_do_recoverable_leak_check();

    __real__exit(leaks ? SANITIZER_STATUS : status);
}
