#include "preload/hook.h"

#include <dlfcn.h>
#include <sys/resource.h>

#include "common/glob.h"

enum {
    DESCRIPTORS_FOR_SPARES = 1024,
};

extern char __libc_single_threaded __attribute__((weak));

bool hook_is_alone(void)
{
    return &__libc_single_threaded && __libc_single_threaded;
}

bool hook_may_hold_spares(const char *const programs[], size_t count)
{
    struct rlimit descriptors = { 0 };

    return glob_in(program_invocation_short_name, programs, count, GLOB_PLAIN) &&
           RAW(getrlimit, RLIMIT_NOFILE, &descriptors) == 0 && descriptors.rlim_cur >= DESCRIPTORS_FOR_SPARES;
}

void *hook_next(void **cache, const char *name)
{
    void *found = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (!found) {
        found = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, found, __ATOMIC_RELAXED);
    }
    return found;
}
