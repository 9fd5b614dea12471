#include "tests/e2e/gate/asking.h"

const char *take_questions(const struct world *world)
{
    const char *questions = world_read(world, "@root@/questions");

    unlink(world_path(world, "@root@/questions"));
    return questions ? questions : "";
}

void expect_questions(const struct run *run, size_t count)
{
    const char *questions = take_questions(run->world);

    expect_that(run, count_occurrences(questions, "\n") == count, "%zu questions, not:\n%s", count, questions);
}
