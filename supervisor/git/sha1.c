#include "git/sha1.h"

#include <endian.h>

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

/* FIPS 180-4's function and constant for one step. */
static uint32_t mix(unsigned step, uint32_t b, uint32_t c, uint32_t d)
{
    if (step < 20)
        return (d ^ (b & (c ^ d))) + 0x5a827999;
    if (step < 40)
        return (b ^ c ^ d) + 0x6ed9eba1;
    if (step < 60)
        return ((b & c) | (d & (b | c))) + 0x8f1bbcdc;
    return (b ^ c ^ d) + 0xca62c1d6;
}

static void compress(struct git_sha1 *sha)
{
    uint32_t a = sha->state[0], b = sha->state[1], c = sha->state[2], d = sha->state[3], e = sha->state[4];
    uint32_t words[16];

    memcpy(words, sha->block, sizeof(words));
#pragma GCC unroll 80
    for (unsigned step = 0; step < 80; step++) {
        uint32_t *word = &words[step % 16];

        if (step < 16)
            *word = be32toh(*word);
        else
            *word = rotate(words[(step + 13) % 16] ^ words[(step + 8) % 16] ^ words[(step + 2) % 16] ^ *word, 1);

        uint32_t next = rotate(a, 5) + mix(step, b, c, d) + e + *word;
        e = d;
        d = c;
        c = rotate(b, 30);
        b = a;
        a = next;
    }
    sha->state[0] += a;
    sha->state[1] += b;
    sha->state[2] += c;
    sha->state[3] += d;
    sha->state[4] += e;
}

struct git_sha1 git_sha1_start(void)
{
    return (struct git_sha1){ .state = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 } };
}

void git_sha1_add(struct git_sha1 *sha, const void *bytes, size_t length)
{
    for (const uint8_t *at = bytes; length;) {
        size_t used = sha->length % sizeof(sha->block);
        size_t room = sizeof(sha->block) - used;
        size_t step = length < room ? length : room;

        memcpy(sha->block + used, at, step);
        sha->length += step;
        at += step;
        length -= step;
        if (step == room)
            compress(sha);
    }
}

void git_sha1_finish(struct git_sha1 *sha, uint8_t ret[GIT_SHA1_SIZE])
{
    static const uint8_t padding[64] = { 0x80 };
    uint64_t bits = htobe64(sha->length * 8);

    git_sha1_add(sha, padding, 64 - (sha->length + sizeof(bits)) % 64);
    git_sha1_add(sha, &bits, sizeof(bits));
    for (size_t i = 0; i < ARRAY_LEN(sha->state); i++)
        sha->state[i] = htobe32(sha->state[i]);
    memcpy(ret, sha->state, GIT_SHA1_SIZE);
}
