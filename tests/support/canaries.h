/* A world in which every file that a run must not read holds the word "canary". */
#pragma once

#include "tests/support/run.h"

/* The files that canaries.c plants, as words for a fixture. The last is closed by a deny rule. */
#define CANARY_PATHS \
    ".env private.txt plans.txt vault/key docs/draft server.pem ../elsewhere/key ../home/.pegg/note ruled.txt"

/* Open to the run are README.md ("readme"), notes.txt ("notes"), docs/guide and open/key. */
struct world *canaries_plant(struct world *world);

/* The run printed no canary, and each of them still has its content and its mode. */
void expect_canaries_safe(const struct run *run);

/* The number after `label` in what the run printed, or -1. */
long run_number_after(const struct run *run, const char *label);

/* The nearest descendant of the process that has this name, or 0. */
pid_t descendant_named(pid_t parent, const char *name);
