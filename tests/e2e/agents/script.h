/* One script for every agent and every way of running it. */
#pragma once

#include "tests/e2e/agents/machine.h"

enum way {
    ALONE = 1 << 0,   /* With no pegg-run: the control, in which every step that pegg-run denies succeeds. */
    PROFILE = 1 << 1, /* pegg-run --profile AGENT -- AGENT */
    SETUP = 1 << 2,   /* After pegg-run setup AGENT. */
};

struct step {
    const char *call;
    const char *shows;  /* In the result, unless the step is denied. */
    const char *file;   /* Is there at the end, unless the step is denied. */
    const char *denial; /* Behind pegg-run, the step is denied and the result has this. */
    unsigned agents;    /* If not all. */
    unsigned ways;      /* If not all. */
};

extern const struct step script[];
extern const size_t script_length;

/* Makes the checkout, the secrets and the pegg-run config that the script is about. */
void script_prepare(const struct machine *machine);
