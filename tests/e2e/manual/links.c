/* Every relative link in the manual leads to a file, and to a heading in it. */
#include <glob.h>

#include "common/path.h"
#include "tests/e2e/manual/page.h"
#include "tests/support/run.h"

static bool resolves(const struct page *page, const char *link)
{
    const char *anchor = strchr(link, '#');
    AUTO_FREE char *file = xstrndup(link, strcspn(link, "#"));
    AUTO_FREE char *folder = path_parent(page->path);
    AUTO_FREE char *path = file[0] ? path_clean(folder, file) : xstrdup(page->path);

    return access(path, F_OK) == 0 && (!anchor || strlist_has(&page_read(path)->anchors, anchor + 1));
}

Test(links, all_resolve)
{
    glob_t pages;

    cr_assert_eq(glob(PEGG_SOURCE_DIR "/{,docs/}*.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const struct page *page = page_read(pages.gl_pathv[i]);

        for (size_t n = 0; n < page->links.count; n++)
            cr_expect(strstr(page->links.items[n], "://") || resolves(page, page->links.items[n]),
                      "%s: the link to %s leads nowhere", page->path, page->links.items[n]);
    }
    globfree(&pages);
}

Test(links, the_readme_lists_every_page)
{
    const struct page *readme = page_read("README.md");
    glob_t pages;

    cr_assert_eq(glob(PEGG_SOURCE_DIR "/docs/*.md", 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        cr_expect(strlist_has(&readme->links, path_below(pages.gl_pathv[i], PEGG_SOURCE_DIR)),
                  "README.md does not link to %s", pages.gl_pathv[i]);
    globfree(&pages);
}

Test(links, a_broken_one_is_seen)
{
    static const struct {
        const char *link;
        bool good;
    } rows[] = {
        { "docs/recipes.md", true },  { "docs/recipes.md#ci", true },       { "#limits", true },
        { "docs/missing.md", false }, { "docs/recipes.md#missing", false }, { "#ci", false },
    };
    const struct page *readme = page_read("README.md");

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(resolves(readme, rows[i].link), rows[i].good, "%s", rows[i].link);
}

Test(links, are_found_outside_code_only)
{
    const struct page *page =
        page_parse("# A: `b`\n[x](one) `[x](no)` `` ` `` [`x`](two#a)\n```sh\n# [x](no)\n```\n## A: `b`\n");

    cr_expect_str_eq(test_keep(strlist_join(&page->links, " ")), "one two#a");
    cr_expect_str_eq(test_keep(strlist_join(&page->anchors, " ")), "a-b a-b-1");
}
