#include "common/name_filter.h"

#include <string.h>

#include "common/glob.h"

bool name_filter_add(struct name_filter *filter, const char *glob, size_t length)
{
    uint32_t index = filter->count;
    char *copy = filter->text + filter->length;

    if (index == NAME_FILTER_GLOB_LIMIT || length >= NAME_FILTER_TEXT_LIMIT - filter->length)
        return false;
    memcpy(copy, glob, length);
    copy[length] = '\0';
    filter->starts[index] = (uint16_t)filter->length;
    filter->length += (uint32_t)length + 1;
    glob_block_add(&filter->blocks[index / GLOB_BLOCK_SIZE], index % GLOB_BLOCK_SIZE, copy);
    filter->count++;
    return true;
}

bool name_filter_catches(const struct name_filter *filter, const char *name)
{
    const char *end = name + strlen(name);

    for (size_t base = 0, count = end > name ? filter->count : 0; base < count; base += GLOB_BLOCK_SIZE)
        for (uint64_t left = glob_block_candidates(&filter->blocks[base / GLOB_BLOCK_SIZE], name, name, end); left;) {
            size_t index = base + glob_block_take_last(&left);
            const char *glob = filter->text + filter->starts[index];

            if (glob_match(glob, name, GLOB_FOLD_CASE) || (strchr(glob, '[') && glob_match(glob, name, GLOB_PLAIN)))
                return true;
        }
    return false;
}
