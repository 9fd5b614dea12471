/* Shared libraries that most runs never need. Loading each at the start would add a twentieth to a run's start-up. */
#pragma once

#include "common/util.h"

struct library {
    const char *file;
    void *_Atomic handle;
};

/* Loads it, unless that has been done. `error` may be NULL. */
int library_load(struct library *library, struct error *error);

/* `function`, as the library's own header declares it. The library must have been loaded. */
#define LIBRARY_FUNCTION(library, function) LIBRARY_FUNCTION_NAMED(library, function)
#define LIBRARY_FUNCTION_NAMED(library, function)            \
    __extension__({                                          \
        static void *_Atomic address;                        \
        if (!address)                                        \
            address = library_symbol(&(library), #function); \
        (__typeof__(&(function)))address;                    \
    })
void *library_symbol(const struct library *library, const char *name) __attribute__((returns_nonnull));
