#include "tests/e2e/manual/page.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "tests/support/world.h"

enum {
    PAGE_LIMIT = 1 << 20
};

static void add_anchor(struct page *page, const char *heading)
{
    AUTO_BUF struct buf plain = { 0 };

    for (const char *at = heading; *at; at++)
        if (isalnum((unsigned char)*at) || strchr("-_ ", *at))
            buf_add_char(&plain, (char)(*at == ' ' ? '-' : tolower((unsigned char)*at)));

    const char *anchor = buf_str(&plain);
    for (int repeat = 1; strlist_has(&page->anchors, anchor); repeat++)
        anchor = test_keep(xformat("%s-%d", buf_str(&plain), repeat));
    strlist_add(&page->anchors, anchor);
}

/* What follows the code span that opens at `at`, or its backquotes if the line does not close it. */
static const char *skip_code(const char *at)
{
    size_t width = strspn(at, "`");

    for (const char *end = at + width; (end = strchr(end, '`')); end += strspn(end, "`"))
        if (strspn(end, "`") == width)
            return end + width;
    return at + width;
}

static void add_links(struct page *page, const char *line)
{
    for (const char *at = line; *at; at = *at == '`' ? skip_code(at) : at + 1)
        if (str_starts(at, "]("))
            strlist_take(&page->links, xstrndup(at + 2, strcspn(at + 2, " )")));
}

/* Takes the lines up to the closing fence from `rest`. */
static void add_block(struct page *page, const char *language, char **rest)
{
    struct buf text = { 0 };

    for (const char *line; (line = strsep(rest, "\n")) && !str_starts(line + strspn(line, " "), "```");)
        buf_format(&text, "%s\n", line);
    page->blocks = array_grow(page->blocks, page->block_count, sizeof(*page->blocks));
    page->blocks[page->block_count++] = (struct block){
        .section = page->anchors.count ? page->anchors.items[page->anchors.count - 1] : "",
        .language = language,
        .text = test_keep(buf_take(&text)),
    };
}

struct page *page_parse(const char *text)
{
    struct page *page = (struct page *)test_keep(xcalloc(1, sizeof(*page)));
    char *rest = (char *)test_keep(xstrdup(text));

    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *start = line + strspn(line, " ");
        size_t level = strspn(line, "#");

        if (str_starts(start, "```"))
            add_block(page, start + strlen("```"), &rest);
        else if (level && line[level] == ' ')
            add_anchor(page, line + level + 1);
        else
            add_links(page, line);
    }
    return page;
}

struct page *page_read(const char *name)
{
    const char *path = test_keep(path_clean(PEGG_SOURCE_DIR, name));
    AUTO_BUF struct buf text = { 0 };

    cr_assert_geq(file_read_at(AT_FDCWD, path, 0, PAGE_LIMIT, &text), 0, "cannot read %s", path);
    struct page *page = page_parse(buf_str(&text));
    page->path = path;
    return page;
}
