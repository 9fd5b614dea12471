#include "common/glob_block.h"

#include <stdbool.h>
#include <string.h>

#define ANY_KIND UINT32_MAX

static uint32_t kind_of(char byte)
{
    return UINT32_C(1) << (unsigned char)byte % GLOB_BYTE_KINDS;
}

/* The kinds of byte that the next element matches. An escape, or a set that is not plain, is taken for a last star. */
static uint32_t take_element(const char **at, bool *ret_is_one_byte)
{
    const char *start = (*at)++;
    size_t inside = *start == '[' ? strcspn(*at, "[]\\!^") : 0;
    uint32_t kinds = 0;

    /* "**" can swallow the slash after it. */
    *ret_is_one_byte = *start != '*' && *start != '/';
    if (*start == '\\' || (*start == '[' && (!inside || (*at)[inside] != ']'))) {
        *at += strlen(*at);
        *ret_is_one_byte = false;
    }
    if (!*ret_is_one_byte || *start == '?')
        return ANY_KIND;
    if (*start != '[')
        return kind_of(*start);
    for (; **at != ']'; ++*at)
        kinds |= **at == '-' ? ANY_KIND : kind_of(**at);
    ++*at;
    return kinds;
}

static void mark(_Atomic uint64_t rows[GLOB_BYTE_KINDS], uint32_t kinds, size_t place)
{
    for (; kinds; kinds &= kinds - 1) {
        _Atomic uint64_t *row = &rows[__builtin_ctz(kinds)];

        atomic_store_explicit(row, *row | UINT64_C(1) << place, memory_order_release);
    }
}

void glob_block_add(struct glob_block *block, size_t place, const char *glob)
{
    uint32_t next_to_last = ANY_KIND, last = ANY_KIND;
    unsigned dots = 0; /* In the last segment, for certain. */

    for (const char *at = glob; *at;) {
        bool is_first = at == glob, is_one_byte;
        char start = *at;
        uint32_t kinds = take_element(&at, &is_one_byte);

        dots = is_one_byte || start == '*' ? dots + (start == '.') : 0;
        if (is_first)
            mark(block->first, kinds, place);
        next_to_last = is_one_byte ? last : ANY_KIND;
        last = kinds;
    }
    block->two_dots = (block->two_dots & ~(UINT64_C(1) << place)) | (uint64_t)(dots >= 2) << place;
    mark(block->next_to_last, next_to_last, place);
    mark(block->last, last, place);
}
