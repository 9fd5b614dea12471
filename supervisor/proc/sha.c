#include "proc/sha.h"

#include "common/library.h"

/* Unlike the EVP interface, the functions used here read no configuration file, load no provider and cannot fail. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static struct library crypto = { .file = SHA_LIBRARY };

int sha256_start(SHA256_CTX *ret)
{
    return library_load(&crypto, NULL) == 0 && LIBRARY_FUNCTION(crypto, SHA256_Init)(ret) ? 0 : -ELIBACC;
}

void sha256_add(SHA256_CTX *sha, const void *bytes, size_t length)
{
    LIBRARY_FUNCTION(crypto, SHA256_Update)(sha, bytes, length);
}

void sha256_finish(SHA256_CTX *sha, uint8_t ret[SHA256_DIGEST_LENGTH])
{
    LIBRARY_FUNCTION(crypto, SHA256_Final)(ret, sha);
}

int sha1_start(SHA_CTX *ret)
{
    return library_load(&crypto, NULL) == 0 && LIBRARY_FUNCTION(crypto, SHA1_Init)(ret) ? 0 : -ELIBACC;
}

void sha1_add(SHA_CTX *sha, const void *bytes, size_t length)
{
    LIBRARY_FUNCTION(crypto, SHA1_Update)(sha, bytes, length);
}

void sha1_finish(SHA_CTX *sha, uint8_t ret[SHA_DIGEST_LENGTH])
{
    LIBRARY_FUNCTION(crypto, SHA1_Final)(ret, sha);
}
