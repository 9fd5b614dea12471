/* A Markdown page of the manual, taken apart as far as the tests need. */
#pragma once

#include "common/strlist.h"

struct block {
    const char *section;  /* The anchor of the heading above it. */
    const char *language; /* What follows the opening fence. */
    const char *text;
};

/* It lasts until the test's process exits. */
struct page {
    const char *path;
    struct strlist anchors; /* As GitHub makes them from the headings. */
    struct strlist links;   /* The targets of [text](target), outside code. */
    struct block *blocks;
    size_t block_count;
};

struct page *page_parse(const char *text);

/* A relative `name` starts from the top of the sources. A page that cannot be read fails the test. */
struct page *page_read(const char *name);
