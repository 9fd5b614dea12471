/* An approver that keeps the questions it gets. */
#pragma once

#include "tests/support/run.h"

#define PERMISSIONS "@home@/.pegg/permissions.json"

/* The option for an approver that always prints `word`. */
#define ANSWERING(word) "--approver", ("cat >>@root@/questions; echo " word)

/* The questions since the last call, one a line. */
const char *take_questions(const struct world *world);

/* Expects that `count` were put since the last call. */
void expect_questions(const struct run *run, size_t count);
