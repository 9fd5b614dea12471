#include <criterion/criterion.h>

#include "common/buf.h"
#include "common/glob.h"
#include "common/glob_block.h"
#include "common/path.h"

static const struct {
    const char *glob, *text;
    bool hit;
} rows[] = {
    { "", "", true },
    { "", "a", false },
    { "a?c", "abc", true },
    { "a?c", "a/c", false },
    { "*", ".hidden", true },
    { "*.o", "src/a.o", false },
    { "*ab", "aaab", true },
    { "logs/*", "logs/today", true },
    { "logs/*", "logs/old/today", false },
    { "logs/**", "logs/old/today", true },
    { "logs/**", "logs", false },
    { "**/x", "x", true },
    { "**/x", "a/b/x", true },
    { "**/x", "ax", false },
    { "a/**/b", "a/b", true },
    { "a/***/b", "a/x/y/b", true },
    { "a/**\\/b", "a/b", false },
    { "a/**\\/b", "a/x/y/b", true },
    { "a**b", "a/b", false },
    { "a**b", "axb", true },
    { "**/a*/b/**/c", "a1/x/a2/b/y/c", true },
    { "**/*/c", "c", false },
    { "\\*", "*", true },
    { "\\*", "a", false },
    { "a\\", "a\\", false },
    { "a\\", "a", false },
    { "[a-c]", "b", true },
    { "[c-a]", "b", false },
    { "[!a-c]", "b", false },
    { "[^a-c]", "d", true },
    { "a[!x]b", "a/b", false },
    { "[]]", "]", true },
    { "[]-a]", "^", true },
    { "[a-]", "-", true },
    { "[a-c-e]", "d", false },
    { "[\\]]", "]", true },
    { "[a", "a", false },
    { "[", "[", false },
    { "[[:digit:]x]", "7", true },
    { "[[:digit:]-z]", "a", false },
    { "[[:punct:]]", "_", true },
    { "[![:nothing:]]", "a", false },
    { "[[:]", ":", true },
    { "[[:digit]", "g", true },
    { "[\x80-\xff]", "\xc3", true },
    { "A", "a", false },
};

Test(glob, examples)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(glob_match(rows[i].glob, rows[i].text, GLOB_PLAIN), rows[i].hit, "%s on %s", rows[i].glob,
                     rows[i].text);
}

Test(glob, folds_only_letters)
{
    cr_expect(glob_match("*.PEM", "key.pem", GLOB_FOLD_CASE));
    cr_expect(glob_match("[a-c]", "B", GLOB_FOLD_CASE));
    cr_expect_not(glob_match("@", "`", GLOB_FOLD_CASE));
}

Test(glob, no_pattern_takes_exponential_time, .timeout = 60)
{
    static const char *const units[][2] = { { "*a", "aa" }, { "**/a/", "a/a/" }, { "**/*a*/", "aa/aa/" } };

    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        AUTO_BUF struct buf glob = { 0 }, text = { 0 };

        for (int n = 0; n < 500; n++) {
            buf_add_str(&glob, units[i][0]);
            buf_add_str(&text, units[i][1]);
        }
        buf_add_char(&glob, 'b');
        cr_expect_not(glob_match(glob.data, text.data, GLOB_PLAIN));
        buf_add_char(&text, 'b');
        cr_expect(glob_match(glob.data, text.data, GLOB_PLAIN));
    }
}

static void add_random(struct buf *out, unsigned *seed, const char *const pieces[], size_t count)
{
    do
        buf_add_str(out, pieces[(size_t)rand_r(seed) % count]);
    while (rand_r(seed) % 3);
}

Test(glob, a_block_rules_out_many_and_never_one_that_matches)
{
    static const char *const in_globs[] = { "a",    "B",     ".",    "/",   "*",   "**", "?",
                                            "[ab]", "[a-c]", "[!a]", "[]]", "\\*", "[" };
    static const char *const in_texts[] = { "a", "A", "b", "c", ".", "]", "*", "/a", "/b" };
    unsigned seed = 7, hits = 0, ruled_out = 0;

    for (int round = 0; round < 200000; round++) {
        AUTO_BUF struct buf glob = { 0 }, text = { 0 };
        struct glob_block block = { 0 };
        size_t place = (size_t)round % GLOB_BLOCK_SIZE;

        add_random(&glob, &seed, in_globs, ARRAY_LEN(in_globs));
        add_random(&text, &seed, in_texts, ARRAY_LEN(in_texts));
        glob_block_add(&block, place, glob.data);
        const char *name = path_base(text.data);
        uint64_t candidates = glob_block_candidates(&block, text.data, name, text.data + text.length);
        bool hit = glob_match(glob.data, text.data, GLOB_FOLD_CASE) || glob_match(glob.data, name, GLOB_PLAIN);

        if (hit && candidates != UINT64_C(1) << place)
            cr_assert_fail("%s on %s", glob.data, text.data);
        hits += hit;
        ruled_out += !candidates;
    }
    cr_expect_gt(hits, 5000);
    cr_expect_gt(ruled_out, 50000);
}
