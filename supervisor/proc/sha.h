/* SHA-256 and SHA-1 from libcrypto, which is loaded on first use: linking it would double the start-up time of every
 * run. */
#pragma once

#include <openssl/opensslv.h>
#include <openssl/sha.h>

#include "common/util.h"

#define SHA_LIBRARY "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)

/* -ELIBACC if the library cannot be loaded; the other two may be called only after a success. */
int sha256_start(SHA256_CTX *ret);
void sha256_add(SHA256_CTX *sha, const void *bytes, size_t length);
void sha256_finish(SHA256_CTX *sha, uint8_t ret[SHA256_DIGEST_LENGTH]);

/* The same, for naming git's objects. */
int sha1_start(SHA_CTX *ret);
void sha1_add(SHA_CTX *sha, const void *bytes, size_t length);
void sha1_finish(SHA_CTX *sha, uint8_t ret[SHA_DIGEST_LENGTH]);
