#include "common/sieve.h"

#include <string.h>

#include "common/glob.h"

static uint64_t pair_bit(const char *pair)
{
    uint32_t both = ((uint32_t)(unsigned char)pair[0] << 8 | (unsigned char)pair[1]) | 0x2020;

    return 1ULL << (both * 0x9e3779b1U >> 26);
}

static uint64_t start_bit(const char *text)
{
    return pair_bit((const char[]){ '/', text[0] });
}

static uint64_t needs_of(const char *glob)
{
    uint64_t needs = strchr("*?[\\", glob[0]) ? 0 : start_bit(glob);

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

/* Both cases of a letter share one. */
static size_t chain_of(char last)
{
    return (unsigned char)last % SIEVE_CHAINS;
}

bool sieve_add(struct sieve *sieve, const char *glob, size_t length)
{
    uint32_t index = sieve->count;
    char *copy = sieve->text + sieve->length;

    if (index == SIEVE_GLOB_LIMIT || length >= SIEVE_TEXT_LIMIT - sieve->length)
        return false;
    memcpy(copy, glob, length);
    copy[length] = '\0';
    _Atomic uint16_t *chain =
        &sieve->chains[!length || strchr("*?]", glob[length - 1]) ? SIEVE_CHAINS : chain_of(glob[length - 1])];

    sieve->globs[index] = (struct sieve_glob){ needs_of(copy), (uint16_t)sieve->length, *chain };
    sieve->length += (uint32_t)length + 1;
    *chain = (uint16_t)++sieve->count;
    return true;
}

static bool chain_catches(const struct sieve *sieve, size_t chain, const char *name, uint64_t has)
{
    for (uint16_t link = sieve->chains[chain]; link; link = sieve->globs[link - 1].next) {
        const char *glob = sieve->text + sieve->globs[link - 1].start;

        if (!(sieve->globs[link - 1].needs & ~has) &&
            (glob_match(glob, name, GLOB_FOLD_CASE) || (strchr(glob, '[') && glob_match(glob, name, GLOB_PLAIN))))
            return true;
    }
    return false;
}

bool sieve_catches(const struct sieve *sieve, const char *name)
{
    uint64_t has = start_bit(name);
    const char *end = name;

    for (; *end; end++)
        has |= pair_bit(end);
    return (end > name && chain_catches(sieve, chain_of(end[-1]), name, has)) ||
           chain_catches(sieve, SIEVE_CHAINS, name, has);
}
