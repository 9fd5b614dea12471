/* SHA-1, for naming git objects without loading libcrypto. */
#pragma once

#include "common/util.h"

#define GIT_SHA1_SIZE 20

struct git_sha1 {
    uint32_t state[5];
    uint64_t length;
    uint8_t block[64];
};

struct git_sha1 git_sha1_start(void);
void git_sha1_add(struct git_sha1 *sha, const void *bytes, size_t length);
void git_sha1_finish(struct git_sha1 *sha, uint8_t ret[GIT_SHA1_SIZE]);
