#include "preload/vouched.h"

#include <string.h>
#include <time.h>

#include "common/sieve.h"

enum {
    MOMENT_NS = 20 * 1000 * 1000,
    FOLDER_BITS = 12,
};

static _Atomic uint32_t changes;
static _Atomic uint64_t folders[1 << FOLDER_BITS];
static struct sieve sieve;
static _Atomic uint32_t sieve_length;
static atomic_bool is_extending;

uint64_t vouched_moment(void)
{
    struct timespec now = { 0 };

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)changes << 40 ^ ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) / MOMENT_NS;
}

void vouched_forget(void)
{
    changes++;
}

static uint64_t key_of(uint64_t folder, uint64_t moment)
{
    return (folder ^ moment * 0xd6e8feb86659fd93ULL) * 0x9e3779b97f4a7c15ULL;
}

void vouched_add(uint64_t folder, uint64_t moment)
{
    uint64_t key = key_of(folder, moment);

    atomic_store_explicit(&folders[key >> (64 - FOLDER_BITS)], key, memory_order_release);
}

bool vouched_has(uint64_t folder, uint64_t moment)
{
    uint64_t key = key_of(folder, moment);

    return sieve_length && folders[key >> (64 - FOLDER_BITS)] == key;
}

bool vouched_sieve_catches(const char *name)
{
    return sieve_catches(&sieve, name);
}

uint32_t vouched_sieve_length(void)
{
    return sieve_length;
}

bool vouched_sieve_extend(uint32_t known, const char *globs, size_t length)
{
    if (length == 0)
        return true;
    if (globs[length - 1] != '\0' || atomic_exchange(&is_extending, true))
        return false;
    /* Another thread may have brought some of the same. */
    for (size_t at = sieve.length - known; at < length && sieve_add(&sieve, globs + at, strlen(globs + at));)
        at = sieve.length - known;
    sieve_length = sieve.length;
    is_extending = false;
    return sieve_length >= known + length;
}
