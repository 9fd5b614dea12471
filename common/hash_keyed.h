/* A hash that can stand for a name: whoever lacks the key cannot find two inputs with the same value. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct hash_key {
    uint64_t words[2];
};

/* A random key. */
struct hash_key hash_key_new(void);

/* SipHash-2-4. */
uint64_t hash_keyed(struct hash_key key, const void *bytes, size_t length);

/* The same under a key of this process, for what is never stored. */
uint64_t hash_secret(const void *bytes, size_t length);
