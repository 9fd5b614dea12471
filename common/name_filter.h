/* Globs for single names, tested all at once. One thread may add while others test. It never allocates. */
#pragma once

#include <stdbool.h>

#include "common/glob_block.h"

enum {
    NAME_FILTER_GLOB_LIMIT = 1024,
    NAME_FILTER_TEXT_LIMIT = 16 * 1024,
};

/* The zero value is empty. */
struct name_filter {
    _Atomic uint32_t count;
    uint32_t length; /* Of `text`. */
    struct glob_block blocks[NAME_FILTER_GLOB_LIMIT / GLOB_BLOCK_SIZE];
    uint16_t starts[NAME_FILTER_GLOB_LIMIT];
    char text[NAME_FILTER_TEXT_LIMIT]; /* The globs, each with its NUL. */
};

/* False if there is no room. */
bool name_filter_add(struct name_filter *filter, const char *glob, size_t length);

/* Whether any glob matches, with regard to case or without. */
bool name_filter_catches(const struct name_filter *filter, const char *name);
