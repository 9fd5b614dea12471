/*
 * A user's machine: a real coding agent and pegg-run in their home folder, a checkout, and a private network in which
 * the providers' names lead to the scripted model. Nothing in it has a route to anywhere else.
 */
#pragma once

#include "tests/e2e/agents/users.h"

/* Where pegg-run is installed. */
#define MACHINE_PREFIX "@home@/.local"

struct machine {
    const struct agent *agent;
    struct world *world;
    struct run *model;
};

/* Skips the test if the kernel gives no namespaces. */
struct machine *machine_new(const struct agent *agent, unsigned variant);

/* These run a line as the user types it, in the checkout. */
struct run *machine_start(const struct machine *machine, const char *line);
struct run *machine_run(const struct machine *machine, const char *line);

/* The same, but the test stops if it fails. Returns its stdout. */
const char *machine_setup(const struct machine *machine, const char *line);

/* Gives the model its next steps: lists in JSON, as in programs/tools.py. */
void machine_script(const struct machine *machine, const char *const *steps);

/* Does that, and runs the agent headless, after the words `before`. */
struct run *machine_play(const struct machine *machine, const char *before, const char *const *steps);

/* What the model was told of a step of the last play, or NULL if it did not get that far. */
const char *machine_result(const struct machine *machine, size_t step);

/* The API keys that the model was sent in the last play, each once, one a line. */
const char *machine_keys(const struct machine *machine);
