/* The one table of single calls, and the world in which each is tried. */
#pragma once

#include "tests/support/world.h"

/* Every case also runs natively, in a twin world, as its control. */
enum case_kind {
    CASE_SAME,    /* The last step gives `expected`, natively too, and the two trees end alike. */
    CASE_DIFFERS, /* It gives `expected`, changes nothing and prints no line; natively it gives another success. */
    CASE_DENIED,  /* It gives EACCES, changes nothing and prints a line with `expected`; natively it succeeds. */
};

struct core_case {
    enum case_kind kind;
    const char *steps; /* Operations of the probe, joined by ";". All but the last must succeed. */
    const char *expected;
    const char *options[6];
    const char *setup; /* A shell line to run first, natively. */
};

extern const struct core_case core_cases[];
extern const size_t core_case_count;

/* Writes the files that the cases name. */
void core_furnish(const struct world *world);
