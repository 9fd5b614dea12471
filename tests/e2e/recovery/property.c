/* Random runs are undone exactly. PEGG_TEST_SEEDS=N tries N sequences in each way, in place of the usual few. */
#include "tests/e2e/recovery/churn.h"

enum {
    RUNS = 3,
    MAX_OPERATIONS = 30,
};

struct past {
    struct world *world;
    struct strlist known;
    struct buf story;
    size_t count;                /* Of the runs that are in the journal. */
    const char *ids[RUNS];       /* Of each; then of what last undid it, or that undo. */
    const char *trees[RUNS + 1]; /* Before each, and after the last. */
};

static void past_free(struct past *past)
{
    strlist_free(&past->known);
    buf_free(&past->story);
}

static int make_runs(struct past *past, const struct way *way, uint64_t seed)
{
    int successes = 0;

    buf_format(&past->story, "seed %ju, %s, variant %u", (uintmax_t)seed, way->program, way->variant);
    churn_plant(past->world, ".");
    past->trees[0] = snapshot(past->world);
    for (int i = 0; i < RUNS; i++) {
        struct run *probe = way_start(way, past->world, (struct command){ .options = MAY_DELETE });

        successes += churn(probe, ".", &seed, 1 + (int)random_below(&seed, MAX_OPERATIONS), &past->story);
        expect_status(run_wait(probe), 0);
        past->ids[past->count] = new_run_id(past->world, &past->known);
        if (past->ids[past->count])
            past->trees[++past->count] = snapshot(past->world);
        else
            cr_expect_null(tree_difference(past->trees[past->count], snapshot(past->world)), "%s", past->story.data);
    }
    return successes;
}

static bool undo_one(struct past *past, size_t run, const char *tree)
{
    buf_format(&past->story, "\nundo of %zu", run + 1);
    bool is_right = expect_restored(UNDO(past->world, past->ids[run]), tree, past->story.data);

    past->ids[run] = new_run_id(past->world, &past->known);
    return is_right;
}

static void go_back_and_forth(struct past *past)
{
    for (size_t run = past->count; run--;)
        if (!undo_one(past, run, past->trees[run]))
            return;
    for (size_t run = 0; run < past->count; run++)
        if (!undo_one(past, run, past->trees[run + 1]))
            return;
    /* The first time that is nine steps, and the second it includes an undo of them all. */
    for (int round = 0; round < 2 && past->count; round++) {
        buf_add_str(&past->story, "\nundo --since");
        if (!expect_restored(UNDO(past->world, "--since", "1h"), past->trees[0], past->story.data))
            return;
        past->ids[0] = new_run_id(past->world, &past->known);
        if (!undo_one(past, 0, past->trees[past->count]))
            return;
    }
}

ParameterizedTestParameters(property, undoing_gives_each_earlier_tree_and_undoing_that_the_last)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, property, undoing_gives_each_earlier_tree_and_undoing_that_the_last)
{
    const char *wanted = getenv("PEGG_TEST_SEEDS");
    int seeds = wanted ? (int)strtol(wanted, NULL, 10) : test_size(2, 100);
    uint64_t first = 10000 * (way->variant * 4 + way->at * 2U + str_eq(way->program, "probe"));
    int successes = 0;

    for (int i = 0; i < seeds; i++) {
        AUTO(past_free) struct past past = { .world = world_new(way->variant) };

        successes += make_runs(&past, way, first + (uint64_t)i);
        go_back_and_forth(&past);
    }
    cr_expect_gt(successes, seeds * RUNS * MAX_OPERATIONS / 10, "too few operations succeed to mean much");
}
