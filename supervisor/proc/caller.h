/* The sandboxed thread behind a request. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct caller {
    pid_t tid; /* 0 where no process asks: `check`, or the call before it starts. */
};

/* The resolved path of the program that the caller runs. */
int caller_program(const struct caller *caller, char ret[PATH_MAX]);
