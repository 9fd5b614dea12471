/* A project whose .env the tests load with real programs. */
#pragma once

#include "tests/support/run.h"

/* The one line of a run that loads the project's .env. */
#define MASKED_LINE                                                                                               \
    "pegg-run: .env is read with masked values for API_TOKEN, DATABASE_URL, SIGNING_KEY: a build will embed the " \
    "placeholders (pass one with --env NAME)\n"

/*
 * Gives the world a repository with an ignored .env that has every kind of line. Its secrets and comments hold the word
 * `canary`. With `is_from_windows` it has a BOM and CRLF.
 */
struct world *dotenv_project(struct world *world, bool is_from_windows);
