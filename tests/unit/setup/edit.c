/* The editor on JSON and TOML as people lay them out: what an edit looks like, and that its inverse is exact. */
#include "setup/edit.h"

#include <cJSON.h>
#include <criterion/criterion.h>

#include "tests/support/scratch.h"

#define AUTO_EDITOR AUTO(editor_free)

static struct entry *apply(struct editor *editor)
{
    struct error error;

    cr_assert_eq(edit_apply(editor, &error), 0, "%s\n%s", error.text, buf_str(&editor->source.text));
    return editor->source.root;
}

static struct entry *start(struct editor *editor, enum syntax syntax, const char *text)
{
    editor->name = "file";
    editor->source.syntax = syntax;
    buf_add_str(&editor->source.text, text);
    return apply(editor);
}

Test(edit, a_new_member_follows_the_layout_and_leaves_no_trace)
{
    static const struct {
        enum syntax syntax;
        const char *before, *after;
    } rows[] = {
        { SYNTAX_JSON, "{\"t\":{\"a\":1}}", "{\"t\":{\"a\":1, \"new\": 2}}" },
        { SYNTAX_JSON, "{\"t\":{}}", "{\"t\":{\"new\": 2}}" },
        { SYNTAX_JSON, "{\n\t\"t\": {}\n}", "{\n\t\"t\": {\n\t\t\"new\": 2\n\t}\n}" },
        { SYNTAX_JSON, "{\"t\": {\r\n  \"a\": 1 // one\r\n}}",
          "{\"t\": {\r\n  \"a\": 1, // one\r\n  \"new\": 2\r\n}}" },
        { SYNTAX_JSON, "{\"t\": {\n \"a\": 1,\n // \"b\": 2\n}}",
          "{\"t\": {\n \"a\": 1,\n \"new\": 2,\n // \"b\": 2\n}}" },
        { SYNTAX_JSON, "\xef\xbb\xbf{\"t\":{/* , */}}", "\xef\xbb\xbf{\"t\":{\"new\": 2/* , */}}" },
        { SYNTAX_TOML, "[t]\na = 1 # one\n\n[u]\n", "[t]\na = 1 # one\nnew = 2\n\n[u]\n" },
        { SYNTAX_TOML, "x = 1\r\n[t]", "x = 1\r\n[t]\r\nnew = 2" },
        { SYNTAX_TOML, "  x=1\n  't' . a = 1\nb = 2", "  x=1\n  't' . a = 1\n  't' . new = 2\nb = 2" },
        { SYNTAX_TOML, "t = { a.b = 1 }\n", "t = { a.b = 1, new = 2 }\n" },
        { SYNTAX_TOML, "t = {}\n", "t = {new = 2}\n" },
        { SYNTAX_TOML, "s = '''\n[t]\n'''\n[\"t\"]\n", "s = '''\n[t]\n'''\n[\"t\"]\nnew = 2\n" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_EDITOR struct editor editor = { 0 };

        edit_add(&editor, entry_get(start(&editor, rows[i].syntax, rows[i].before), "t"), "new", "2");
        struct entry *added = entry_get(entry_get(apply(&editor), "t"), "new");
        cr_assert_str_eq(editor.source.text.data, rows[i].after);
        edit_remove(&editor, added, 1);
        apply(&editor);
        cr_assert_str_eq(editor.source.text.data, rows[i].before);
    }
}

Test(edit, a_new_section_leaves_no_trace)
{
    static const char *const texts[] = { "",         "\n",      "\xef\xbb\xbf",  "# note",
                                         "a = 1",    "a = 1\n", "a = 1\r\n\r\n", "a = 1\n  ",
                                         "[x]\n\n\n" };
    static const char *const path[] = { "t", "a \"b\".c", NULL };

    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        AUTO_EDITOR struct editor editor = { 0 };

        start(&editor, SYNTAX_TOML, texts[i]);
        edit_add_section(&editor, path, 2);
        edit_remove(&editor, entry_find(apply(&editor), path), 1);
        apply(&editor);
        cr_assert_str_eq(editor.source.text.data, texts[i]);
    }
}

Test(edit, bad_toml_is_refused_with_its_line)
{
    static const struct {
        const char *text, *error;
    } rows[] = {
        { "a = 1\na = 2", "file:2: bad TOML: duplicate key" },
        { "[a]\n[a]", "file:2: bad TOML: duplicate key" },
        { "[a]\n[[a]]", "file:2: bad TOML: duplicate key" },
        { "a = \"x\nb = 1", "file:1: bad TOML: a string is never closed" },
        { "a = \"x\\", "file:1: bad TOML: a string is never closed" },
        { "a = npx", "file:1: bad TOML: expected a value" },
        { "a = [1 2]", "file:1: bad TOML: expected ',' or ']'" },
        { "a = 1 b = 2", "file:1: bad TOML: expected the end of the line" },
        { "a = {}\n[a.b]", "file:2: bad TOML: this key has a value already, so nothing can be put below it" },
        { "\n<<<<<<< HEAD", "file:2: bad TOML: expected a key" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_EDITOR struct editor editor = { .name = "file", .source.syntax = SYNTAX_TOML };
        struct error error;

        buf_add_str(&editor.source.text, rows[i].text);
        cr_assert_eq(edit_apply(&editor, &error), -EINVAL, "%s", rows[i].text);
        cr_assert_str_eq(error.text, rows[i].error);
    }
}

/* A random value in a random layout. The same calls with `is_bare` give the same value as plain JSON. */
struct writer {
    uint64_t seed;
    enum syntax syntax;
    bool is_bare;
    struct buf out;
    unsigned count;  /* Of the brackets opened so far. */
    unsigned chosen; /* With `is_bare`, these get `first` or `last`. */
    const char *first, *last;
};

#define PICK(writer, table) (table)[random_below(&(writer)->seed, ARRAY_LEN(table))]

static void write_gap(struct writer *w)
{
    static const char *const json[] = { "",          "", " ", "\n", "\n  ", "\r\n\t", "  \n\n    ", " // a, \"b\" }\n",
                                        "/* ],\n */" };
    static const char *const toml[] = { "", "", " ", "\n", "\n  ", "\r\n\t", "  \n\n    ", " # a, \"b\" }\n", "#\r\n" };
    const char *gap = w->syntax == SYNTAX_JSON ? PICK(w, json) : PICK(w, toml);

    buf_add_str(&w->out, w->is_bare ? "" : gap);
}

static void write_value(struct writer *w, unsigned depth, unsigned kind)
{
    static const char *const words[] = { "1", "true", "\"\"", "\"// #,\"", "\"\\\"]}\\\\\"", "\"\xc3\xa9\"" };

    if (kind > 1 || depth == 4) {
        buf_add_str(&w->out, PICK(w, words));
        return;
    }
    bool is_table = kind == 0, is_chosen = w->count++ == w->chosen && w->is_bare;
    unsigned count = random_below(&w->seed, 4);

    buf_add_char(&w->out, is_table ? '{' : '[');
    if (is_chosen && w->first)
        buf_format(&w->out, "%s%s", w->first, count ? "," : "");
    for (unsigned i = 0; i < count; i++) {
        write_gap(w);
        if (is_table)
            buf_format(&w->out, "\"k%u\"%s", i, w->is_bare || w->syntax == SYNTAX_JSON ? ":" : " = ");
        write_value(w, depth + 1, random_below(&w->seed, 4));
        write_gap(w);
        if (i + 1 < count || (random_below(&w->seed, 3) == 0 && !w->is_bare))
            buf_add_char(&w->out, ',');
    }
    if (is_chosen && w->last)
        buf_format(&w->out, "%s%s%s", count ? "," : "", is_table ? "\"new\":" : "", w->last);
    write_gap(w);
    buf_add_char(&w->out, is_table ? '}' : ']');
}

static void write_document(struct writer *w)
{
    bool is_json = w->is_bare || w->syntax == SYNTAX_JSON;

    buf_add_str(&w->out, is_json ? "{\"top\":" : "top = ");
    write_value(w, 0, 0);
    write_gap(w);
    buf_add_str(&w->out, is_json ? "}" : "");
}

static struct entry *nth_brackets(struct entry *entry, unsigned *number)
{
    struct entry *found = NULL;

    if ((entry_is(entry, ENTRY_TABLE) || entry_is(entry, ENTRY_LIST)) && (*number)-- == 0)
        return entry;
    ENTRY_FOR_EACH(child, entry)
    found = found ?: nth_brackets(child, number);
    return found;
}

static struct entry *chosen_in(struct editor *editor, unsigned number)
{
    return nth_brackets(entry_get(apply(editor), "top"), &number);
}

static cJSON *value_of(struct entry *entry)
{
    if (entry->type != ENTRY_TABLE && entry->type != ENTRY_LIST) {
        AUTO_FREE char *written = entry_written(entry);

        return cJSON_Parse(written);
    }
    cJSON *value = entry->type == ENTRY_TABLE ? cJSON_CreateObject() : cJSON_CreateArray();
    ENTRY_FOR_EACH(child, entry)
    (void)(child->key ? cJSON_AddItemToObject(value, child->key, value_of(child))
                      : cJSON_AddItemToArray(value, value_of(child)));
    return value;
}

static void expect_value(struct editor *editor, struct writer bare)
{
    write_document(&bare);
    cJSON *expected = cJSON_Parse(bare.out.data), *actual = value_of(apply(editor));

    cr_assert(cJSON_Compare(expected, actual, true), "expected %s\nin %s", bare.out.data, editor->source.text.data);
    cJSON_Delete(expected);
    cJSON_Delete(actual);
    buf_free(&bare.out);
}

Test(edit, any_layout_gets_the_value_and_comes_back)
{
    for (uint64_t seed = 1; seed <= 4000; seed++) {
        enum syntax syntax = seed % 2 ? SYNTAX_JSON : SYNTAX_TOML;
        struct writer laid_out = { .seed = seed, .syntax = syntax }, bare = laid_out;
        AUTO_EDITOR struct editor editor = { 0 };

        write_document(&laid_out);
        AUTO_BUF struct buf before = laid_out.out;
        bare.is_bare = true;
        bare.chosen = random_below(&laid_out.seed, laid_out.count);
        start(&editor, syntax, before.data);

        struct entry *parent = chosen_in(&editor, bare.chosen);
        bool is_at_front = parent->type == ENTRY_LIST && random_below(&laid_out.seed, 2);
        if (is_at_front) {
            bare.first = "\"a\",\"b\"";
            edit_insert(&editor, parent, entry_first(parent), &(struct strlist){ (char *[]){ "\"a\"", "\"b\"" }, 2 });
        } else {
            bare.last = syntax == SYNTAX_JSON ? "{\"a\":[{\"b\":[1]}],\"c\":{}}" : "[1]";
            edit_add(&editor, parent, parent->type == ENTRY_TABLE ? "new" : NULL, bare.last);
        }
        expect_value(&editor, bare);
        parent = chosen_in(&editor, bare.chosen);
        edit_remove(&editor, is_at_front ? entry_first(parent) : parent->last, is_at_front ? 2 : 1);
        apply(&editor);
        cr_assert_str_eq(editor.source.text.data, before.data, "seed %u:\n%s\nbecame\n%s", (unsigned)seed, before.data,
                         editor.source.text.data);
    }
}

/* Whoever has laid the file out anew since, a removal takes that entry and no other. */
Test(edit, any_entry_can_be_removed)
{
    for (uint64_t seed = 1; seed <= 4000; seed++) {
        struct writer w = { .seed = seed, .syntax = seed % 2 ? SYNTAX_JSON : SYNTAX_TOML };
        AUTO_EDITOR struct editor editor = { 0 };

        write_document(&w);
        AUTO_BUF struct buf before = w.out;
        struct entry *top = entry_get(start(&editor, w.syntax, before.data), "top"), *entry = entry_first(top);
        cJSON *expected = value_of(top);

        while (entry && entry->next && random_below(&w.seed, 2))
            entry = entry->next;
        if (entry) {
            cJSON_DeleteItemFromObject(expected, entry->key);
            edit_remove(&editor, entry, 1);
        }
        cJSON *actual = value_of(entry_get(apply(&editor), "top"));
        cr_assert(cJSON_Compare(expected, actual, true), "%s\nbecame\n%s", before.data, editor.source.text.data);
        cJSON_Delete(expected);
        cJSON_Delete(actual);
    }
}
