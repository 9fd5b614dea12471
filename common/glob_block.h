/* Rules out most of 64 globs at once, by a text's first byte, its last two and its dots. One thread may add while
 * others ask. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    GLOB_BLOCK_SIZE = 64,
    GLOB_BYTE_KINDS = 32, /* Both cases of a letter are of one kind. */
};

/* For each kind of byte, a bit for each glob that could match with it there. The zero value is empty. */
struct glob_block {
    _Atomic uint64_t first[GLOB_BYTE_KINDS], next_to_last[GLOB_BYTE_KINDS], last[GLOB_BYTE_KINDS];
    _Atomic uint64_t two_dots; /* Those such as *.so.*, which no end rules out, and few names have the dots for. */
};

void glob_block_add(struct glob_block *block, size_t place, const char *glob);

/* A bit for each glob that could match `path` or its last name, which runs from `name` to `end` and is not empty. */
static inline uint64_t glob_block_candidates(const struct glob_block *block, const char *path, const char *name,
                                             const char *end)
{
#define GLOB_ROW(rows, byte) block->rows[(unsigned char)(byte) % GLOB_BYTE_KINDS]
    uint64_t bits = (GLOB_ROW(first, *path) | GLOB_ROW(first, *name)) & GLOB_ROW(last, end[-1]) &
                    (end - name > 1 ? GLOB_ROW(next_to_last, end[-2]) : UINT64_MAX);
#undef GLOB_ROW
    const char *dot = memchr(name, '.', (size_t)(end - name));

    return dot && memchr(dot + 1, '.', (size_t)(end - dot - 1)) ? bits : bits & ~block->two_dots;
}

/* Clears the highest bit, of which there must be one, and returns its place. */
static inline size_t glob_block_take_last(uint64_t *candidates)
{
    size_t place = GLOB_BLOCK_SIZE - 1 - (size_t)__builtin_clzll(*candidates);

    *candidates ^= UINT64_C(1) << place;
    return place;
}
