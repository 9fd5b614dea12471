/*
 * Random sequences of file operations give the same results, and leave the same tree, with and without the sandbox.
 * PEGG_TEST_SEEDS=N tries N sequences in place of the usual few.
 */
#include "tests/support/scratch.h"
#include "tests/support/ways.h"

enum {
    DEFAULT_SEEDS = 30,
    STEPS = 400
};

/* Deep enough that no chain of links to ".." leaves the workspace. */
#define START_FOLDER "1/2/3/4/5/6/7/8"
#define PICK(seed, table) ((table)[random_below(seed, ARRAY_LEN(table))])

/* P is a path, M a mode, F open flags and N a small number. Rows repeat to keep the tree populated. */
static const char *const forms[] = {
    "write P N",
    "write P N",
    "append P N",
    "read P",
    "creat P M",
    "open P F M",
    "open P F M",
    "fopen P a+",
    "fread",
    "fwrite N",
    "fflags",
    "fchmod M",
    "ftruncate N",
    "futimes N",
    "fsetxattr N",
    "fchown",
    "mkdir P",
    "mkdir P",
    "mkdir P M",
    "rmdir P",
    "unlink P",
    "unlink P",
    "symlink P P",
    "readlink P",
    "link P P",
    "link P P follow",
    "rename P P",
    "rename P P",
    "rename P P noreplace",
    "rename P P exchange",
    "chmod P M",
    "chown P",
    "lchown P",
    "truncate P N",
    "utimes P N",
    "setxattr P N",
    "removexattr P",
    "umask 0N",
    "list P",
    "list .",
    "stat P",
    "lstat P",
    "access P f",
    "access P r,w",
    "access P x",
};

static void add_path(struct buf *out, uint64_t *seed)
{
    static const char *const names[] = { "a", "b", "c", "d", "a", "b", "c", "d", "a", "b", "c", "d", "." };
    static const char *const starts[] = { "", "", "", "", "", "", "", "", "./", "../", "a/../", "/proc/self/cwd/" };
    static const char *const ends[] = { "", "", "", "", "", "", "", "", "", "", "", "", "", "/", "//", "/." };
    static const uint32_t depths[] = { 1, 1, 1, 1, 2, 2, 3 };

    buf_add_str(out, PICK(seed, starts));
    for (uint32_t depth = PICK(seed, depths); depth > 0; depth--)
        buf_format(out, "%s%s", PICK(seed, names), depth > 1 ? "/" : "");
    buf_add_str(out, PICK(seed, ends));
}

static void add_flags(struct buf *out, uint64_t *seed)
{
    static const char *const accesses[] = { "rdonly", "wronly", "rdwr" };
    static const char *const extras[] = {
        "creat", "creat,excl", "trunc", "append", "nofollow", "directory", "cloexec"
    };

    buf_add_str(out, PICK(seed, accesses));
    for (uint32_t count = random_below(seed, 3); count > 0; count--)
        buf_format(out, ",%s", PICK(seed, extras));
}

static const char *random_step(uint64_t *seed)
{
    /* The owner can always read and search, or one early chmod of a folder would blank the rest of the sequence. */
    static const char *const modes[] = { "0777", "0755", "0750", "0700", "0700", "01777", "0500" };
    struct buf step = { 0 };

    for (const char *form = PICK(seed, forms); *form; form++) {
        if (*form == 'P')
            add_path(&step, seed);
        else if (*form == 'F')
            add_flags(&step, seed);
        else if (*form == 'M')
            buf_add_str(&step, PICK(seed, modes));
        else if (*form == 'N')
            buf_format(&step, "%u", random_below(seed, 8) * 11);
        else
            buf_add_char(&step, *form);
    }
    return test_keep(buf_take(&step));
}

/* On odd seeds the tree starts with files of the user's, and removing them is allowed. */
static struct run *start(const struct way *way, uint64_t seed, bool native)
{
    struct world *world = world_new(way->variant);
    const char *const *options =
        seed % 2 ? ARGS("--quiet", "--allow-delete", "@ws@", "--workspace", "@ws@") : ARGS("--workspace", "@ws@");

    world_folder(world, START_FOLDER);
    if (seed % 2) {
        world_write(world, START_FOLDER "/a/b", "user's");
        world_write(world, START_FOLDER "/b", "user's");
        world_symlink(world, START_FOLDER "/c", "a/b");
    }
    return way_start(way, world, (struct command){ .native = native, .options = options, .folder = START_FOLDER });
}

/* Kernels differ in whether rename reports a misplaced final slash before or after its other refusals. */
static bool answers_agree(const char *step, const char *a, const char *b)
{
    bool has_slash = strstr(step, "/ ") || str_ends(step, "/");

    return str_eq(a, b) || (str_starts(step, "rename") && has_slash && a[0] == 'E' && b[0] == 'E' &&
                            (str_eq(a, "ENOTDIR") || str_eq(b, "ENOTDIR")));
}

/* Returns how many steps succeeded. */
static size_t compare_sequence(const struct way *way, uint64_t first_seed)
{
    struct run *native = start(way, first_seed, true);
    struct run *sandboxed = start(way, first_seed, false);
    uint64_t seed = first_seed;
    size_t successes = 0;

    for (int i = 0; i < STEPS; i++) {
        const char *step = random_step(&seed);
        const char *expected = run_ask(native, step);
        const char *actual = run_ask(sandboxed, step);

        if (!answers_agree(step, actual, expected)) {
            cr_expect_fail("seed %ju, step %d: `%s` gave %s, natively %s\n  %s\n%s\n%s", (uintmax_t)first_seed, i, step,
                           actual, expected, sandboxed->line, sandboxed->err,
                           world_tree(native->world, START_FOLDER "/..", TREE_CONTENT));
            break;
        }
        successes += str_starts(expected, "ok");
    }
    run_wait(native);
    expect_err(run_wait(sandboxed), "");
    expect_tree(sandboxed->world, ".", TREE_CONTENT, world_tree(native->world, ".", TREE_CONTENT));
    return successes;
}

ParameterizedTestParameters(faithful, to_the_kernel)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, faithful, to_the_kernel)
{
    const char *wanted = getenv("PEGG_TEST_SEEDS");
    uint64_t seeds = wanted ? strtoull(wanted, NULL, 10) : DEFAULT_SEEDS;
    size_t successes = 0;

    for (uint64_t seed = 1; seed <= seeds; seed++)
        successes += compare_sequence(way, seed);
    cr_expect_gt(successes, seeds * STEPS / 5, "too few steps succeed for the comparison to mean much");
}
