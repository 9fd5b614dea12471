#include "common/sieve.h"

#include <string.h>

#include "common/glob.h"

bool sieve_add(struct sieve *sieve, const char *glob, size_t length)
{
    uint32_t index = sieve->count;
    char *copy = sieve->text + sieve->length;

    if (index == SIEVE_GLOB_LIMIT || length >= SIEVE_TEXT_LIMIT - sieve->length)
        return false;
    memcpy(copy, glob, length);
    copy[length] = '\0';
    sieve->starts[index] = (uint16_t)sieve->length;
    sieve->length += (uint32_t)length + 1;
    glob_block_add(&sieve->blocks[index / GLOB_BLOCK_SIZE], index % GLOB_BLOCK_SIZE, copy);
    sieve->count++;
    return true;
}

bool sieve_catches(const struct sieve *sieve, const char *name)
{
    const char *end = name + strlen(name);

    for (size_t base = 0, count = end > name ? sieve->count : 0; base < count; base += GLOB_BLOCK_SIZE)
        for (uint64_t left = glob_block_candidates(&sieve->blocks[base / GLOB_BLOCK_SIZE], name, name, end); left;) {
            const char *glob = sieve->text + sieve->starts[base + glob_block_take_last(&left)];

            if (glob_match(glob, name, GLOB_FOLD_CASE) || (strchr(glob, '[') && glob_match(glob, name, GLOB_PLAIN)))
                return true;
        }
    return false;
}
