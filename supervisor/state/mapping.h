/*
 * A state file that is reached through memory once it is in heavy use. A mapping raises SIGBUS where the file has been
 * cut short or the disk is full; here that only makes the access fail, and the caller makes the system call instead.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "common/util.h"

struct mapping {
    atomic_int fd;      /* -1 until there is a file. */
    size_t limit;       /* No more of the file is mapped, since what is touched counts as resident. */
    _Atomic off_t size; /* How long the file was last seen to be, at least. */
    atomic_uint calls;
    char *_Atomic bytes;
};

/* Closes the file too. */
void mapping_close(struct mapping *mapping);

/* Like pread(), with a negative errno. `length` and `place` are multiples of 8. */
int mapping_read(struct mapping *mapping, void *into, size_t length, off_t place);

/* Lets `access` load and store the `length` bytes at `place`. False if it was not called, or was cut off midway. */
bool mapping_try(struct mapping *mapping, off_t place, size_t length, void (*access)(void *bytes, void *context),
                 void *context);
