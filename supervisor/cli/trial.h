/* A real run for `doctor`, in a home folder and a workspace of its own, so that the user's config has no say. */
#pragma once

#include "common/util.h"
#include "proc/parts.h"

struct trial {
    bool was_killed_by_filter; /* Any system call that is tried may end the process. */
    bool temp_is_noexec;
};

/* Fails with what the run said. */
int trial_run(const struct parts *parts, struct trial *ret, struct error *error);
