/* The ways in which one call can reach the supervisor, each a way of running tests/fixtures/probe. */
#pragma once

#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "tests/support/run.h"

/* It holds no pointers, since Criterion copies a parameter to another process. */
struct way {
    char program[16];
    bool at; /* Uses the *at calls. */
    unsigned variant;
};

/* For ParameterizedTestParameters(): the shim, --no-shim and raw calls, in old and *at forms, as root and as a user. */
struct criterion_test_params ways_all(void);

/* Starts the probe in `world`, reading its operations from stdin. `command` gives the options, or asks for native. */
struct run *way_start(const struct way *way, struct world *world, struct command command);
