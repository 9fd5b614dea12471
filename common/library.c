#include "common/library.h"

#include <dlfcn.h>

#include "common/notice.h"

int library_load(struct library *library, struct error *error)
{
    if (!library->handle)
        library->handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (library->handle)
        return 0;
    return error ? error_set(error, -ELIBACC, "cannot load a library that pegg-run needs: %s", dlerror()) : -ELIBACC;
}

void *library_symbol(const struct library *library, const char *name)
{
    void *address = library->handle ? dlsym(library->handle, name) : NULL;

    if (!address) {
        notice("%s has no function %s", library->file, name);
        _exit(EXIT_CANNOT_START);
    }
    return address;
}
