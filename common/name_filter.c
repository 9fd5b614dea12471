#include "common/name_filter.h"

#include <string.h>

#include "common/glob.h"

static uint64_t pair_bit(const char *pair)
{
    uint32_t both = ((uint32_t)(unsigned char)pair[0] << 8 | (unsigned char)pair[1]) | 0x2020;

    return 1ULL << (both * 0x9e3779b1U >> 26);
}

static uint64_t needs_of(const char *glob)
{
    uint64_t needs = 0;

    /* What follows an escape, or a set that is not plain, is left out: that only makes the test less picky. */
    for (const char *at = glob; *at && *at != '\\'; at++) {
        if (*at == '[') {
            size_t inside = strcspn(at + 1, "[]\\!^");

            if (!inside || at[1 + inside] != ']')
                break;
            at += 1 + inside;
        } else if (!strchr("*?", at[0]) && (!at[1] || !strchr("*?[\\", at[1]))) {
            needs |= pair_bit(at);
        }
    }
    return needs;
}

bool name_filter_add(struct name_filter *filter, const char *glob, size_t length)
{
    uint32_t index = filter->count;
    char *copy = filter->text + filter->length;

    if (index == NAME_FILTER_GLOB_LIMIT || length >= NAME_FILTER_TEXT_LIMIT - filter->length)
        return false;
    memcpy(copy, glob, length);
    copy[length] = '\0';
    filter->starts[index] = (uint16_t)filter->length;
    filter->needs[index] = needs_of(copy);
    filter->length += (uint32_t)length + 1;
    glob_block_add(&filter->blocks[index / GLOB_BLOCK_SIZE], index % GLOB_BLOCK_SIZE, copy);
    filter->count++;
    return true;
}

bool name_filter_catches(const struct name_filter *filter, const char *name)
{
    const char *end = name;
    uint64_t has = 0;

    for (; *end; end++)
        has |= pair_bit(end);
    for (size_t base = 0, count = end > name ? filter->count : 0; base < count; base += GLOB_BLOCK_SIZE)
        for (uint64_t left = glob_block_candidates(&filter->blocks[base / GLOB_BLOCK_SIZE], name, name, end); left;) {
            size_t index = base + glob_block_take_last(&left);
            const char *glob = filter->text + filter->starts[index];

            if (!(filter->needs[index] & ~has) &&
                (glob_match(glob, name, GLOB_FOLD_CASE) || (strchr(glob, '[') && glob_match(glob, name, GLOB_PLAIN))))
                return true;
        }
    return false;
}
