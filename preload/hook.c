#include "preload/hook.h"

#include <dlfcn.h>

extern char __libc_single_threaded __attribute__((weak));

bool hook_is_alone(void)
{
    return &__libc_single_threaded && __libc_single_threaded;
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
