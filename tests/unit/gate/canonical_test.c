#include <criterion/criterion.h>

#include "gate/canonical.h"
#include "tests/support/scratch.h"

static struct buf canonical_of(const char *text)
{
    struct buf out = { 0 };
    struct json value;

    cr_assert_eq(json_validate(text, strlen(text), JSON_PLAIN, &value, NULL), 0, "%s", text);
    canonical_add_value(&out, value);
    return out;
}

Test(canonical, hashes_match_those_made_with_go)
{
    static const char *const rows[][2] = {
        { "{\"command\":\"ls -la\"}", "1df8bccaec747dc615b50678f35bf5b51756a45f9b2b77b247c7a617fde58b3e" },
        { "{\"command\":\"a && b > c\"}", "f6ab1e011163509e49a08813ecb32cac220c83a9ea898c6cb5f7480f5de10a9e" },
        { "{\"offset\":1.0,\"filePath\":\"a.txt\"}",
          "2982dc8d1f194f9b9d4f70c492d241d7cb54c482580b145ef785f1f61b75b2f6" },
        { "{\"path\":\"x\",\"nested\":{\"b\":1,\"a\":2}}",
          "555121b260d26780a2242c1ad624d480de9e4ec4b414d6d57aa6f7d313413c18" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_BUF struct buf text = canonical_of(rows[i][0]);
        struct canonical_hash hash;
        struct error error;

        cr_assert_eq(canonical_hash(&text, &hash, &error), 0, "%s", error.text);
        cr_expect_str_eq(hash.hex, rows[i][1]);
    }
}

Test(canonical, spelling)
{
    static const char *const rows[][2] = {
        { " { \"b\" : [ 1 , { } , [ ] , null ] , \"a\" : true } ", "{\"a\":true,\"b\":[1,{},[],null]}" },
        { "{\"ab\":1,\"\\u0061\":2,\"\":3,\"B\":4}", "{\"\":3,\"B\":4,\"a\":2,\"ab\":1}" },
        { "\"\\/\\u00e9<>&\\u2028\\u0000\\u001f\\t\\\\\\\"\"",
          "\"/é\\u003c\\u003e\\u0026\\u2028\\u0000\\u001f\\t\\\\\\\"\"" },
        { "[1.0,1.50,1e2,-0.25,0.1,0.0,120.0]", "[1,1.5,100,-0.25,0.1,0,120]" },
        { "[1e20,1e21,1.5e300,1e-6,1e-7,1.25e-10]", "[100000000000000000000,1e+21,1.5e+300,0.000001,1e-7,1.25e-10]" },
        { "[9007199254740993,9007199254740992]", "[9007199254740993,9007199254740992]" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_BUF struct buf text = canonical_of(rows[i][0]);

        cr_expect_str_eq(text.data, rows[i][1]);
    }
}

Test(canonical, names_that_are_not_utf8_stay_distinct)
{
    AUTO_BUF struct buf a = { 0 };
    AUTO_BUF struct buf b = { 0 };

    canonical_add_string(&a, "\xfe", 1);
    canonical_add_string(&b, "\xff", 1);
    cr_expect_str_neq(a.data, b.data);
}

Test(canonical, a_number_keeps_its_value_and_has_one_spelling)
{
    uint64_t seed = 1;

    for (int i = 0; i < 5000; i++) {
        AUTO_FREE char *text = xformat("%u.%ue%d", random_below(&seed, 1000), random_below(&seed, 1U << 30),
                                       (int)random_below(&seed, 60) - 30);
        AUTO_BUF struct buf once = canonical_of(text);
        AUTO_BUF struct buf twice = canonical_of(once.data);

        cr_assert_eq(strtod(once.data, NULL), strtod(text, NULL), "%s became %s", text, once.data);
        cr_assert_str_eq(twice.data, once.data);
    }
}
