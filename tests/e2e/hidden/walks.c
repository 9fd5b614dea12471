/* The shim lists and reads much of a tree with few questions. What a walk finds is the same as without it. */
#include <signal.h>

#include "tests/support/canaries.h"
#include "tests/support/scratch.h"

enum {
    SEEDS = 6,
    DEPTH = 4,
    LARGE_FOLDER = 49, /* More than one question reads ahead. */
    LEASE_LIMIT_MS = 20,
};

/* With its clock held, the shim's listing leases last however slow the machine is. */
#define HOLD_CLOCK "export LD_PRELOAD=\"$LD_PRELOAD @fixtures@/libheld-clock.so\"; "
#define FIXTURES ARGS("--allow-read", "@fixtures@")
#define MAKE_TOP "mkdir -p top/sub other; printf a >top/sub/a.c; printf b >top/sub/b.c"

/* Each hides the file or folder `hides`. The same name one folder down is hidden too, unless `is_anchored`. */
static const struct pattern {
    const char *line, *hides;
    bool is_anchored;
} patterns[] = {
    { "canary.txt", "canary.txt", false },
    { "*.canary", "a.canary", false },
    { "Canary-?", "Canary-1", false },
    { "[a-c]anary.c", "canary.c", false },
    { "canaries/", "canaries/inner/f.c", false },
    { "**/deep/canary*", "deep/canary.h", false },
    { "/local.c", "local.c", true },
    { "data/*.c", "data/rows.c", true },
    { "/store/", "store/f.c", true },
};

struct tree {
    struct world *world;
    uint64_t seed;
    struct buf shown; /* The files' paths, a line each. */
};

static void add_file(struct tree *tree, const char *folder, const char *name, bool is_hidden)
{
    const char *path = TEXT("%s/%s", folder, name);

    world_write(tree->world, path, is_hidden ? "found canary\n" : TEXT("found %s\n", path));
    if (!is_hidden)
        buf_format(&tree->shown, "%s:found %s\n", path, path);
}

/* Returns the set of patterns that it wrote. */
static unsigned add_ignore_file(struct tree *tree, const char *folder)
{
    AUTO_BUF struct buf lines = { 0 };
    unsigned chosen = 0;

    for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
        if (random_below(&tree->seed, 4) == 0) {
            buf_format(&lines, "%s\n", patterns[i].line);
            chosen |= 1U << i;
        }
    world_write(tree->world, TEXT("%s/.%signore", folder, random_below(&tree->seed, 3) ? "git" : "pegg"),
                buf_str(&lines));
    return chosen;
}

static void grow(struct tree *tree, const char *folder, unsigned above, int depth)
{
    unsigned own = random_below(&tree->seed, 3) == 0 ? add_ignore_file(tree, folder) : 0;
    uint32_t files = random_below(&tree->seed, 8) ? 1 + random_below(&tree->seed, 5) : LARGE_FOLDER + depth * 20U;

    while (files--)
        add_file(tree, folder, TEXT("f%u.%s", files, files % 3 ? "c" : "txt"), false);
    if (random_below(&tree->seed, 10) == 0)
        add_file(tree, folder, ".env", true);
    for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
        bool applies = (patterns[i].is_anchored ? own : own | above) >> i & 1;

        if (random_below(&tree->seed, own >> i & 1 ? 2 : 10) == 0 && (applies || patterns[i].is_anchored))
            add_file(tree, folder, patterns[i].hides, applies);
    }
    for (uint32_t i = depth ? 2 + random_below(&tree->seed, 2) : 0; i > 0; i--)
        grow(tree, TEXT("%s/d%u", folder, i), above | own, depth - 1);
}

static const char *sorted(const struct world *world, const char *lines, const char *filter)
{
    return RUN(world, .native = true, .input = lines, .shell = TEXT("%s | sort", filter))->out;
}

static void expect_same(const struct run *run, const char *expected, int seed)
{
    const char *difference = tree_difference(expected, run->out);

    cr_expect_null(difference, "seed %d, %s: expected %s\n%s", seed, run->line, difference, run->err);
    cr_expect_null(strcasestr(run->out, "canar"), "seed %d, %s: a hidden name or content", seed, run->line);
    expect_err(run, "");
}

/* Its answers about the last two folders. It goes down as a walk does, and a search reads ahead. */
static const char *walk(struct run *probe, const char *top)
{
    run_ask(probe, "list .");
    run_ask(probe, "list other");
    run_ask(probe, TEXT("list %s", top));
    run_ask(probe, TEXT("list %s/sub", top));
    run_ask(probe, TEXT("read %s/sub/a.c", top));
    const char *names = run_ask(probe, TEXT("list %s/sub", top));

    return TEXT("%s; %s", names, run_ask(probe, TEXT("read %s/sub/b.c", top)));
}

/* Whether it lists top/sub without asking: then it still shows a name that the user has hidden since its last walk. */
static bool holds_lease(struct run *probe)
{
    cr_assert_str_eq(walk(probe, "top"), "ok a.c b.c; ok b");
    run_setup(probe->world, "echo /top/sub/a.c >>.gitignore");
    bool is_stale = str_eq(run_ask(probe, "list top/sub"), "ok a.c b.c");

    run_setup(probe->world, "sed -i '$d' .gitignore");
    return is_stale;
}

/* The shim takes no lease on a folder that has just changed. */
static struct run *start_walker(const struct world *world, const char *program)
{
    await_later_file_times(0);
    return START(world, .options = FIXTURES, .shell = TEXT(HOLD_CLOCK "exec %s", program));
}

static void expect_leases_only_with_the_shim(struct world *world, int seed)
{
    run_setup(world, MAKE_TOP);
    for (int round = 0; round < 2; round++, world->variant ^= VARIANT_NO_SHIM) {
        struct run *probe = start_walker(world, "@fixtures@/probe");

        cr_expect_eq(holds_lease(probe), !(world->variant & VARIANT_NO_SHIM), "seed %d\n%s", seed, run_describe(probe));
        run_wait(probe);
    }
}

Test(walks, find_what_is_shown_and_nothing_else_with_or_without_the_shim)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct tree tree = { world_new(VARIANT_PLAIN), (uint64_t)seed, { 0 } };

        run_setup(tree.world, "git init -q");
        grow(&tree, ".", 0, DEPTH);
        const char *found = sorted(tree.world, tree.shown.data, "cat");
        const char *paths = sorted(tree.world, tree.shown.data, "cut -d: -f1");
        const char *const rows[][2] = {
            { "find . -name .git -prune -o -type f ! -name '.*ignore' -print", paths },
            { "grep -r --exclude-dir=.git found .", found },
            { "rg --no-ignore --hidden -g '!.git' -j4 found .", found },
            { "git status --porcelain -uall --ignored | sed -e '/ignore$/d' -e 's|^?? |./|'", paths },
        };

        await_later_file_times(0);
        for (int round = 0; round < 2; round++, tree.world->variant ^= VARIANT_NO_SHIM)
            for (size_t i = 0; i < ARRAY_LEN(rows); i++)
                expect_same(RUN(tree.world, .options = FIXTURES, .shell = TEXT(HOLD_CLOCK "%s | sort", rows[i][0])),
                            rows[i][1], seed);
        expect_leases_only_with_the_shim(tree.world, seed);
        buf_free(&tree.shown);
    }
}

Test(walks, a_walker_that_lives_on_soon_stops_seeing_what_the_user_hides)
{
    static const struct {
        const char *change, *top, *answer;
    } rows[] = {
        { "echo b.c >>.gitignore", "top", "ok a.c; EACCES" },
        { "echo b.c >top/.peggignore", "top", "ok a.c; EACCES" },
        { "echo b.c >top/sub/.gitignore", "top", "ok .gitignore a.c; EACCES" },
        { "echo sub/ >>.gitignore", "top", "EACCES; EACCES" },
        { "echo 'top/**' >>.gitignore", "top", "EACCES; EACCES" },
        { "mv top vault", "vault", "EACCES; EACCES" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);

        run_setup(world, MAKE_TOP "; echo vault/ >.gitignore; cp @fixtures@/probe rg");
        struct run *probe = start_walker(world, "./rg");
        pid_t walker = (pid_t)strtol(run_ask(probe, "pid") + strlen("ok"), NULL, 10);

        cr_assert_gt(walker, 0);
        cr_assert(holds_lease(probe), "%s", run_describe(probe));
        run_setup(world, rows[i].change);
        /* It keeps at it, so that whatever can be renewed is. */
        for (int ms = 0; ms < LEASE_LIMIT_MS; ms++) {
            walk(probe, rows[i].top);
            cr_assert_eq(kill(walker, SIGUSR1), 0);
        }
        cr_expect_str_eq(walk(probe, rows[i].top), rows[i].answer, "after %s", rows[i].change);
        run_wait(probe);
    }
}

#define WALK "find many -name none; find top* -type f; grep -r canary top*; cat top*/s*/local"

Test(walks, an_ignore_file_that_a_run_removed_goes_on_hiding)
{
    FOR_EACH_WORLD(world) {
        run_setup(world, "for i in $(seq 30); do mkdir -p many/$i; done; for d in top/s[u]b top2/second; do "
                         "mkdir -p $d; echo local >$d/.gitignore; echo canary >$d/local; touch $d/shown; done");
        expect_clean(RUN(world, .options = ARGS("--allow-delete", "top", "--no-undo"), .shell = "rm top/*/.gitignore"),
                     "");
        await_later_file_times(0);

        /* The second file goes between two walks of one run. */
        struct run *run =
            START(world, .options = ARGS("--allow-delete", "top2", "--allow-read", "@fixtures@"),
                  .shell = HOLD_CLOCK WALK "; rm top2/second/.gitignore; echo gone >&2; read -r _; " WALK);
        run_await_err(run, "gone\n");
        await_later_file_times(0);
        run_wait(run);
        expect_out(run, "top/s[u]b/shown\ntop2/second/.gitignore\ntop2/second/shown\n"
                        "top/s[u]b/shown\ntop2/second/shown\n");
        expect_out_lacks(run, "canary");
    }
}
