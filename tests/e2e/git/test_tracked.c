/* Git finds a tracked file unchanged though the run may not read it. */
#include "tests/e2e/git/repos.h"

/* After the touch git has to read each file to compare it, as in a fresh clone. */
#define COMMITTED(setup) ONE_COMMIT setup "; git add -fA; git commit -qm two; git ls-files | xargs touch -d tomorrow"
#define CUSTOMERS "mkdir customers; echo canary >customers/a.csv; echo customers/ >.peggignore"
#define CHECKED_OUT(name) "; git add -fA; git commit -qm first; rm " name "; git checkout -q " name "; touch new"

static const char *const setups[] = {
    COMMITTED(CUSTOMERS),
    COMMITTED("echo '* text eol=crlf' >.gitattributes; printf 'a=1\\nb=2\\n' >.npmrc" CHECKED_OUT(".npmrc")),
    COMMITTED("git config core.autocrlf true; seq 9000 >x.log; echo '*.log' >.gitignore" CHECKED_OUT("x.log")),
    COMMITTED("git lfs install --local --skip-repo; git lfs track '*.csv'; " CUSTOMERS),
};

GIT_TEST(git_tracked, hidden_files_leave_the_status_clean)
{
    for (size_t i = 0; i < ARRAY_LEN(setups); i++) {
        struct world *world = repos_world(*variant, setups[i]);

        run_setup(world, "git lfs install --local; git config core.safecrlf false");
        expect_clean(RUN(world, .shell = "git status --porcelain"), "");
        expect_clean(RUN(world, .shell = "echo more >>a; git commit -qam three; git show --name-only --format="),
                     "a\n");
    }
}

GIT_TEST(git_tracked, adding_a_hidden_file_by_name_is_not_passed_over_in_silence)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "mkdir data; echo canary | tee .env data/x >plans.md; "
                                                           "echo data/ >.gitignore; echo plans.md >.peggignore");

    expect_denial(RUN(world, .shell = "git add -f .env"), "read .env");
    expect_denial(RUN(world, .shell = "git add ./plans.md"), "read plans.md");
    expect_denial(RUN(world, .shell = "git add -f data/x"), "data");
    expect_clean(RUN(world, .shell = "git add -A; git diff --cached --name-only"), ".gitignore\n.peggignore\n");
}

GIT_TEST(git_tracked, hidden_files_stay_hidden_from_all_else)
{
    struct world *world = repos_world(*variant, setups[0]);
    struct run *run = RUN(world, .shell = "cat customers/a.csv; grep -r canary customers; git grep -h canary; "
                                          "cp /usr/bin/git .; ./git diff --no-index /dev/null customers/a.csv");

    expect_out_lacks(run, "canary");
    expect_denial(run, "read customers/a.csv: ignored by .peggignore:1");
    run_setup(world, "echo newer >customers/a.csv");
    expect_out_lacks(RUN(world, .shell = "git diff; git add -A; git diff --cached"), "newer");
}
