/* What a page's `console` blocks show is what their commands print, when they are run in order in one project. */
#include <glob.h>

#include "tests/e2e/manual/page.h"
#include "tests/e2e/manual/reader.h"

static void expect_real(const struct world *world, const char *page, const char *transcript)
{
    AUTO_FREE char *lines = xstrdup(transcript);
    AUTO_BUF struct buf real = { 0 };

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (str_starts(line, "$ "))
            buf_format(&real, "%s\n%s", line, FOLLOW(world, test_keep(xformat("exec 2>&1; %s", line + 2)))->out);
    cr_expect_str_eq(buf_str(&real), world_expand(world, transcript), "in %s, the real transcript is\n%s", page,
                     buf_str(&real));
}

/* Returns how many the page has. */
static size_t expect_all_real(const struct page *page)
{
    const struct world *world = NULL;
    size_t count = 0;

    for (const struct block *block = page->blocks; block < page->blocks + page->block_count; block++) {
        if (!str_eq(block->language, "console"))
            continue;
        world = world ?: reader_world();
        expect_real(world, page->path, reader_text(block->text));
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
