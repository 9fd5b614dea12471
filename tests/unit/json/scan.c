#include <cJSON.h>
#include <criterion/criterion.h>

#include "common/json_scan.h"
#include "tests/support/scratch.h"

static struct json parse(const char *text)
{
    struct json value;

    cr_assert_eq(json_validate(text, strlen(text), JSON_PLAIN, &value, NULL), 0, "%s", text);
    return value;
}

Test(json, accepts_and_refuses)
{
    static const struct {
        const char *text;
        enum json_flags flags;
        const char *problem; /* NULL: valid. */
        size_t line, column;
    } rows[] = {
        { " {\"a\": [1, -0.5e+3, true, false, null, \"\\u00e9é\\n\"], \"A\": {\"a\": {}}}\r\n", JSON_STRICT, NULL, 0,
          0 },
        { "\"\\ud83d\\ude00\"", JSON_STRICT, NULL, 0, 0 },
        { "\"\\u0000\\ud800\"", JSON_PLAIN, NULL, 0, 0 },
        { "{\"a\":1,\"a\":2}", JSON_ALLOW_DUPLICATES, NULL, 0, 0 },
        { "{\"a\\u0000b\":1,\"a\\u0000c\":2}", JSON_PLAIN, NULL, 0, 0 },
        { "", JSON_PLAIN, "ends too soon", 1, 1 },
        { "{\"a\":", JSON_PLAIN, "ends too soon", 1, 6 },
        { "{\"a\":1,\n \"\\u0061\":2}", JSON_PLAIN, "duplicate key", 2, 2 },
        { "{\"\":1,\"x\":{\"y\":1},\"\":2}", JSON_PLAIN, "duplicate key", 1, 19 },
        { "\"\\u0000\"", JSON_REFUSE_NUL, "\\u0000", 1, 2 },
        { "\"\\ud800x\"", JSON_REFUSE_LONE_SURROGATES, "surrogate", 1, 2 },
        { "\"\\udc00\\ud800\"", JSON_REFUSE_LONE_SURROGATES, "surrogate", 1, 2 },
        { "\"é\xff\"", JSON_PLAIN, "UTF-8", 1, 3 },
        { "\"\xc0\xaf\"", JSON_PLAIN, "UTF-8", 1, 2 },
        { "\"\xed\xa0\x80\"", JSON_PLAIN, "UTF-8", 1, 2 },
        { "\"a long enough string\twith a tab\"", JSON_PLAIN, "control character", 1, 22 },
        { "\"\\d\"", JSON_PLAIN, "escape", 1, 2 },
        { "\"\\u12g4\"", JSON_PLAIN, "escape", 1, 2 },
        { "[1,\n]", JSON_PLAIN, "no comma", 1, 3 },
        { "[01]", JSON_PLAIN, "',' or ']'", 1, 3 },
        { "[1.]", JSON_PLAIN, "digit", 1, 4 },
        { "[+1]", JSON_PLAIN, "a value", 1, 2 },
        { "[NaN]", JSON_PLAIN, "a value", 1, 2 },
        { "{a:1}", JSON_PLAIN, "double quotes", 1, 2 },
        { "{\"a\" 1}", JSON_PLAIN, "':'", 1, 6 },
        { "{ // why\n}", JSON_PLAIN, "no comments", 1, 3 },
        { "{} {}", JSON_PLAIN, "nothing after", 1, 4 },
        { "\xef\xbb\xbf{}", JSON_PLAIN, "a value", 1, 1 },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct json_fault fault;
        int result = json_validate(rows[i].text, strlen(rows[i].text), rows[i].flags, NULL, &fault);

        cr_assert_eq(result, rows[i].problem ? -EINVAL : 0, "row %zu", i);
        if (rows[i].problem)
            cr_expect(strstr(fault.problem, rows[i].problem) && fault.line == rows[i].line &&
                          fault.column == rows[i].column,
                      "row %zu: %zu:%zu: %s", i, fault.line, fault.column, fault.problem);
    }
}

Test(json, limits_depth)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        AUTO_BUF struct buf text = { 0 };

        for (size_t i = 0; i < depth * 2; i++)
            buf_add_char(&text, i < depth ? '[' : ']');
        cr_expect_eq(json_validate(text.data, text.length, JSON_PLAIN, NULL, NULL) == 0, depth == JSON_MAX_DEPTH);
    }
}

Test(json, finds_a_duplicate_among_many_keys)
{
    AUTO_BUF struct buf text = { 0 };
    struct json_fault fault;

    for (int i = 0; i < 100000; i++)
        buf_format(&text, "%c\"k%d\":0", i ? ',' : '{', i);
    buf_add_char(&text, '}');
    parse(text.data);
    buf_set_length(&text, text.length - 1);
    buf_add_str(&text, ",\"\\u006b777\":0}");
    cr_assert_eq(json_validate(text.data, text.length, JSON_PLAIN, NULL, &fault), -EINVAL);
    cr_expect(json_string_is(fault.key, "k777"));
}

Test(json, reads_members_as_written)
{
    struct json root = parse("{ \"x\" : [\"]\\\"\", {}] , \"\\u0069d\":9223372036854775807 ,\"s\":\"a\\u0000\"}");
    struct json list = json_member(root, "x");
    struct json_cursor cursor = { 0 };
    int64_t number;
    double real;

    cr_expect(json_next(list, &cursor) && json_string_is(cursor.value, "]\""));
    cr_expect(json_next(list, &cursor) && json_type(cursor.value) == JSON_OBJECT && cursor.value.length == 2);
    cr_expect_not(json_next(list, &cursor));
    cr_expect(json_integer(json_member(root, "id"), &number) && number == INT64_MAX);
    cr_expect_not(json_integer(parse("9223372036854775808"), &number) || json_integer(parse("1.0"), &number));
    cr_expect(json_double(parse("-25e-2"), &real) && real == -0.25);
    cr_expect_not(json_double(parse("1e999"), &real));
    cr_expect_eq(json_type(json_member(json_member(root, "ID"), "deeper")), JSON_MISSING);
    cr_expect_not(json_string_is(json_member(root, "s"), "a"));
    cr_expect_null(json_string_dup(json_member(root, "s")));

    AUTO_FREE char *decoded = json_string_dup(parse("\"\\ud83d\\ude00\\u00e9\\u20ac\\/\\ud800\""));
    cr_expect_str_eq(decoded, "😀é€/\xef\xbf\xbd");
}

static void expect_same(struct json value, const cJSON *tree)
{
    AUTO_FREE char *text = json_string_dup(value);
    const cJSON *child = tree->child;

    cr_assert(text ? cJSON_IsString(tree) && str_eq(text, tree->valuestring) : !cJSON_IsString(tree));
    for (struct json_cursor cursor = { 0 }; json_next(value, &cursor); child = child->next) {
        cr_assert(child && (!child->string || json_string_is(cursor.key, child->string)));
        expect_same(cursor.value, child);
    }
    cr_assert_null(child);
}

Test(json, whatever_passes_reads_the_same_in_cjson)
{
    static const char sample[] =
        "{\"a\":[1,-2.5e3,\"x\\\\\\\"y and a longer tail\",{\"b\":null}],\"\\u00e9\":[[true],\"é\"]}";
    static const char bytes[] = "{}[]\",:\\u0 1e-\n\xc3";
    uint64_t seed = 1;
    int passed = 0;

    for (int round = 0; round < 50000; round++) {
        AUTO_FREE char *text = xstrdup(sample);
        struct json value;

        for (uint32_t edits = 1 + random_below(&seed, 3); edits; edits--)
            text[random_below(&seed, sizeof(sample) - 1)] = bytes[random_below(&seed, sizeof(bytes) - 1)];
        if (json_validate(text, sizeof(sample) - 1, JSON_STRICT, &value, NULL) < 0)
            continue;
        cJSON *tree = cJSON_Parse(text);
        cr_assert_not_null(tree, "%s", text);
        expect_same(value, tree);
        cJSON_Delete(tree);
        passed++;
    }
    cr_expect_gt(passed, 1000);
}
