/* Worlds with repositories in them, and the two transports that each test runs over. */
#pragma once

#include <criterion/parameterized.h>

#include "tests/support/run.h"

/* Fixed times, so that two worlds that do the same end with the same commits. */
#define GIT_ENV ARGS("GIT_AUTHOR_DATE=@1700000000 +0000", "GIT_COMMITTER_DATE=@1700000000 +0000", "GIT_EDITOR=true")

/* A set-up line that makes the workspace a repository with one commit of `a` and src/b. */
#define ONE_COMMIT "git init -q; mkdir src; echo a > a; echo b > src/b; git add .; git commit -qm one; "

/* A world in which git has an identity and @out@/lib is a repository with one commit, and `setup` has run. */
struct world *repos_world(unsigned variant, const char *setup);

struct criterion_test_params repos_variants(void);

/* A test that runs with the shim and without it, as `*variant`. */
#define GIT_TEST(suite, name)                \
    ParameterizedTestParameters(suite, name) \
    {                                        \
        return repos_variants();             \
    }                                        \
    ParameterizedTest(const unsigned *variant, suite, name)
