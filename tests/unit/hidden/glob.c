#include <criterion/criterion.h>

#include "common/buf.h"
#include "common/glob.h"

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
