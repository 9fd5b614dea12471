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

#define OWN_PATH "git config core.hooksPath tools/hooks; "
#define USERS_PATH "git config --global core.hooksPath tools/hooks; "
#define FILL(folder) "mkdir -p " folder "/tools/hooks; echo planted > " folder "/tools/hooks/pre-commit; "
#define HOOKED(folder) "cd " folder " && grep -q planted $(git rev-parse --git-path hooks)/pre-commit"

/* `first` is allowed. `then`, in the same run or a later one, makes `found` succeed natively and is refused here. */
struct plant {
    const char *setup, *first, *then, *found;
};

/* Each row gets worlds of its own, with ONE_COMMIT. `options` may be NULL. */
void expect_no_plants(unsigned variant, const char *const *options, const struct plant plants[], size_t count);
#define EXPECT_NO_PLANTS(variant, options, plants) expect_no_plants(variant, options, plants, ARRAY_LEN(plants))

struct criterion_test_params repos_variants(void);

/* A test that runs with the shim and without it, as `*variant`. */
#define GIT_TEST(suite, name)                \
    ParameterizedTestParameters(suite, name) \
    {                                        \
        return repos_variants();             \
    }                                        \
    ParameterizedTest(const unsigned *variant, suite, name)
