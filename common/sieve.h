/* Globs for single names, tested all at once. One thread may add while others test. It never allocates. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SIEVE_GLOB_LIMIT = 1024,
    SIEVE_TEXT_LIMIT = 16 * 1024,
    SIEVE_CHAINS = 32,
};

/* The zero value is empty. */
struct sieve {
    uint32_t count;
    uint32_t length; /* Of `text`. */
    /* Globs, counted from 1, are chained by the byte that a match must end in. The last chain takes any byte. */
    _Atomic uint16_t chains[SIEVE_CHAINS + 1];
    struct sieve_glob {
        uint64_t needs; /* Hashes of the pairs of bytes that every match has. */
        uint16_t start;
        uint16_t next;
    } globs[SIEVE_GLOB_LIMIT];
    char text[SIEVE_TEXT_LIMIT]; /* The globs, each with its NUL. */
};

/* False if there is no room. */
bool sieve_add(struct sieve *sieve, const char *glob, size_t length);

/* Whether any glob matches, with regard to case or without. */
bool sieve_catches(const struct sieve *sieve, const char *name);
