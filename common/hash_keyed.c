#include "common/hash_keyed.h"

#include <endian.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/random.h>

#include "common/util.h"

static struct hash_key process_key;

struct hash_key hash_key_new(void)
{
    struct hash_key key, given;

    if (getrandom(&key, sizeof(key), GRND_NONBLOCK) == sizeof(key))
        return key;
    /* Early in a boot, or under a filter: derive it from the 16 random bytes that each program starts with. */
    memcpy(&given, (const void *)getauxval(AT_RANDOM), sizeof(given));
    return (struct hash_key){ { hash_keyed(given, "0", 1), hash_keyed(given, "1", 1) } };
}

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void stir(uint64_t v[4], int rounds)
{
    while (rounds--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

static inline void absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    stir(v, 2);
    v[0] ^= word;
}

uint64_t hash_keyed(struct hash_key key, const void *bytes, size_t length)
{
    uint64_t v[] = { key.words[0] ^ 0x736f6d6570736575, key.words[1] ^ 0x646f72616e646f6d,
                     key.words[0] ^ 0x6c7967656e657261, key.words[1] ^ 0x7465646279746573 };
    const char *at = bytes;
    size_t left = length;
    uint64_t word;

    for (; left >= sizeof(word); at += sizeof(word), left -= sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        absorb(v, le64toh(word));
    }
    word = 0;
    memcpy(&word, at, left);
    absorb(v, le64toh(word) | (uint64_t)length << 56);
    v[2] ^= 0xff;
    stir(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

static void choose_process_key(void)
{
    process_key = hash_key_new();
}

uint64_t hash_secret(const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_process_key);
    return hash_keyed(process_key, bytes, length);
}
