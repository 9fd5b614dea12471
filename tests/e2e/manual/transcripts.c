/* What a page's `console` blocks show is what their commands print, when they are run in order in one project. */
#include <glob.h>

#include "tests/e2e/manual/page.h"
#include "tests/e2e/manual/reader.h"
#include "undo/format.h"

/* A run's ID is random, so a page shows one of these. Each stands for the ID that is printed where it first appears. */
static const char *const shown_ids[] = { "k3f9a2", "p7m4xq", "w8d2hn", "r5t6vb", "c4g7ze",
                                         "m2y9js", "x6n3fu", "h9q5kd", "b3v8tw" };

struct real_ids {
    char of[ARRAY_LEN(shown_ids)][RUN_ID_LENGTH + 1];
};

static const char *with_real_ids(const struct real_ids *ids, const char *shown)
{
    char *text = xstrdup(shown);

    for (size_t i = 0; i < ARRAY_LEN(shown_ids); i++)
        for (const char *at = shown; ids->of[i][0] && (at = strstr(at, shown_ids[i])); at += RUN_ID_LENGTH)
            memcpy(text + (at - shown), ids->of[i], RUN_ID_LENGTH);
    return test_keep(text);
}

static void learn_ids(struct real_ids *ids, const char *shown, const struct buf *real)
{
    for (size_t i = 0; i < ARRAY_LEN(shown_ids); i++) {
        const char *at = strstr(shown, shown_ids[i]);

        if (at && !ids->of[i][0] && (size_t)(at - shown) + RUN_ID_LENGTH <= real->length)
            memcpy(ids->of[i], real->data + (at - shown), RUN_ID_LENGTH);
    }
}

static void expect_real(const struct world *world, struct real_ids *ids, const char *page, const char *transcript)
{
    const char *shown = world_expand(world, transcript);
    AUTO_FREE char *lines = xstrdup(transcript);
    AUTO_BUF struct buf real = { 0 };

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        if (!str_starts(line, "$ "))
            continue;
        const char *typed = with_real_ids(ids, line);

        buf_format(&real, "%s\n%s", typed, FOLLOW(world, test_keep(xformat("exec 2>&1; %s", typed + 2)))->out);
        learn_ids(ids, shown, &real);
    }
    cr_expect_str_eq(buf_str(&real), with_real_ids(ids, shown), "in %s, the real transcript is\n%s", page,
                     buf_str(&real));
}

/* Returns how many the page has. */
static size_t expect_all_real(const struct page *page)
{
    const struct world *world = NULL;
    struct real_ids ids = { 0 };
    size_t count = 0;

    for (const struct block *block = page->blocks; block < page->blocks + page->block_count; block++) {
        if (!str_eq(block->language, "console"))
            continue;
        world = world ?: reader_world();
        expect_real(world, &ids, page->path, reader_text(block->text));
        count++;
    }
    return count;
}

Test(transcripts, are_real)
{
    glob_t pages;
    size_t count = 0;

    cr_assert_eq(glob(PEGG_SOURCE_DIR "/{,docs/}*.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        /* Its commands are for the source tree. */
        if (!str_ends(pages.gl_pathv[i], "/testing.md"))
            count += expect_all_real(page_read(pages.gl_pathv[i]));
    cr_expect_gt(count, 0);
    globfree(&pages);
}
