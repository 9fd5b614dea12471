/* Rows of steps for tests/fixtures/probe, each with the answer that its last step must get. */
#pragma once

#include "tests/support/canaries.h"

struct attempt {
    const char *steps;
    const char *answer;
    const char
        *native; /* The answer with no sandbox, as the control; NULL where that is unsafe or depends on the host. */
};

/* The answer to the last of the steps, which are joined by "; ". The others must succeed. */
const char *attempt_steps(struct run *probe, const char *steps);

/* Gives every row to one sandboxed probe-static, and returns its run, which has ended. */
struct run *attempts_confined(struct world *world, const char *const *options, const struct attempt rows[],
                              size_t count);

/* Gives each row that has a control to a native probe of its own. */
void attempts_native(const struct world *world, const struct attempt rows[], size_t count);
