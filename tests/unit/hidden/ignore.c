/* Ignore files: their syntax by example, and whole trees against git itself. */
#include "ignore/patterns.h"

#include "common/path.h"
#include "tests/support/scratch.h"
#include "tests/unit/hidden/desk.h"

/* `line` is that of the winning pattern, negative for a "!" line. */
static const struct {
    const char *text, *path;
    int line;
} rows[] = {
    { "a\n", "x/a", 1 },
    { "/a\n", "x/a", 0 },
    { "x/a\n", "y/x/a", 0 },
    { "a/\n", "a", 0 },
    { "a/\n", "a/", 1 },
    { "*.o\n!a.o\n", "a.o", -2 },
    { "!a.o\n*.o\n", "a.o", 2 },
    { "a.o\na*\n", "a.o", 2 },
    { "# a\n\n\\#a\n", "#a", 3 },
    { "\\!a\n", "!a", 1 },
    { "a  \n", "a", 1 },
    { "a\\  \n", "a ", 1 },
    { "a\t\n", "a", 0 },
    { " a\n", "a", 0 },
    { "a\\\n", "a", 0 },
    { "/\n!\n", "a", 0 },
    { "**/a\n", "a", 1 },
    { "\xef\xbb\xbf"
      "a\r\nb\r\nc",
      "a", 1 },
    { "\xef\xbb\xbf"
      "a\r\nb\r\nc",
      "b", 2 },
    { "\xef\xbb\xbf"
      "a\r\nb\r\nc",
      "c", 3 },
};

static int winning_line(const struct ignore_list *list, const char *spelled)
{
    bool is_folder = str_ends(spelled, "/");
    AUTO_FREE char *path = xstrndup(spelled, strlen(spelled) - is_folder);
    const struct ignore_rule *rule =
        ignore_match(list, &(struct ignore_query){ path, path_base(path), path + strlen(path), is_folder, false });

    return !rule ? 0 : rule->negated ? -(int)rule->line : (int)rule->line;
}

Test(ignore, syntax)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO(ignore_free) struct ignore_list list;

        cr_assert_eq(ignore_parse(rows[i].text, strlen(rows[i].text), &list), 0);
        cr_expect_eq(winning_line(&list, rows[i].path), rows[i].line, "row %zu", i);
    }
}

Test(ignore, too_many_patterns_are_refused)
{
    AUTO_BUF struct buf text = { 0 };
    struct ignore_list list;

    for (int i = 0; i < IGNORE_MAX_RULES; i++)
        buf_add_str(&text, "a\n");
    cr_assert_eq(ignore_parse(text.data, text.length, &list), 0);
    ignore_free(&list);
    buf_add_str(&text, "b\n");
    cr_assert_eq(ignore_parse(text.data, text.length, &list), -E2BIG);
}

#define PICK(seed, table) ((table)[random_below(seed, ARRAY_LEN(table))])

static const char *const folder_names[] = { "a", "b", "ab", "c.d" };
static const char *const file_names[] = {
    "f", "af", "fb", "a.f", "f.b", "F", "f f", "f ", "[f]", "!f", "#f", "f-", "f*"
};
static const char *const pieces[] = {
    "a", "b",     "f",    "f",    ".",    "ab",          "c.d",         "*",   "*",   "*",   "?",   "?**", "[ab]",
    "F", "[a-f]", "[!a]", "[^f]", "[]f]", "[[:upper:]]", "[[:punct:]]", "\\f", "\\*", "\\ ", "\\[", "[",   "-",
};
static const char *const openings[] = { "", "", "", "", "!", "!", "/", "!/", "\\!", "#", "\\#" };
static const char *const endings[] = { "\n", "\n", "\n", "\n", "/\n", "\r\n", " \n", "\\\n", "/ \r\n" };

static void add_pattern(uint64_t *seed, struct buf *text)
{
    buf_add_str(text, PICK(seed, openings));
    for (uint32_t segments = random_below(seed, 2) ? 1 : 2 + random_below(seed, 2); segments--;) {
        uint32_t shape = random_below(seed, 8);

        if (shape < 3)
            buf_add_str(text, shape ? PICK(seed, folder_names) : "**");
        /* Git 2.52 changed what "**" means right after a pattern's plain head, so no star follows a star here. */
        for (uint32_t count = shape < 3 ? 0 : 1 + random_below(seed, 3); count--;) {
            const char *piece = PICK(seed, pieces);

            if (piece[0] != '*' || !str_ends(buf_str(text), "*"))
                buf_add_str(text, piece);
        }
        if (segments)
            buf_add_char(text, '/');
    }
    buf_add_str(text, PICK(seed, endings));
}

static void grow_tree(const struct world *world, uint64_t *seed, const char *folder, int depth, struct strlist *paths)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_FREE char *ignore_file = path_join(folder, ".gitignore");

    for (uint32_t count = random_below(seed, 7); count--;)
        add_pattern(seed, &text);
    world_write(world, ignore_file, buf_str(&text));
    for (size_t i = 0; i < ARRAY_LEN(file_names); i++)
        if (random_below(seed, 3) == 0) {
            strlist_take(paths, path_join(folder, file_names[i]));
            world_write(world, paths->items[paths->count - 1], "");
        }
    for (size_t i = 0; depth && i < ARRAY_LEN(folder_names); i++)
        if (random_below(seed, 2)) {
            strlist_take(paths, path_join(folder, folder_names[i]));
            grow_tree(world, seed, paths->items[paths->count - 1], depth - 1, paths);
        }
}

Test(ignore, random_trees_agree_with_git)
{
    struct world *world = desk_world("git init -q");
    AUTO_STRLIST struct strlist paths = { 0 };
    AUTO_BUF struct buf input = { 0 };
    uint64_t seed = 20260101;
    size_t hidden = 0;

    for (int tree = 0; tree < 60; tree++)
        grow_tree(world, &seed, test_keep(xformat("t%d", tree)), 3, &paths);
    for (size_t i = 0; i < paths.count; i++)
        buf_format(&input, "%s\n", paths.items[i]);

    struct run *git = RUN(world, .native = true, .shell = "git check-ignore -vn --stdin", .input = input.data);
    struct desk *desk = desk_open(world, NULL);
    const char *answer = git->out;
    expect_status(git, 0);
    for (size_t i = 0; i < paths.count; i++, answer = strchr(answer, '\n') + 1) {
        struct hiding hiding = desk_facts(desk, FILE_READ, paths.items[i]).hiding;
        bool ignored = answer[0] != ':' && strchr(strchr(answer, ':') + 1, ':')[1] != '!';
        AUTO_FREE char *source = hiding.by ? xformat("%s:%u:", hiding.file, hiding.line) : xstrdup("");

        hidden += ignored;
        if (ignored != (hiding.by == HIDDEN_BY_GITIGNORE) || !str_starts(answer, source))
            cr_assert_fail("git says %.*s; we say \"%s\"", (int)strcspn(answer, "\n"), answer, source);
    }
    cr_expect(hidden > paths.count / 10 && hidden < paths.count * 9 / 10, "%zu of %zu", hidden, paths.count);
    desk_close(desk);
}
