#include "proc/sha256.h"

#include <dlfcn.h>
#include <pthread.h>

/* Unlike the EVP interface, these read no configuration file, load no provider and cannot fail. */
static int (*init)(SHA256_CTX *sha);
static int (*update)(SHA256_CTX *sha, const void *bytes, size_t length);
static int (*final)(unsigned char *digest, SHA256_CTX *sha);

static void load(void)
{
    void *library = dlopen(SHA256_LIBRARY, RTLD_LAZY | RTLD_LOCAL);

    if (!library)
        return;
    init = (__typeof__(init))dlsym(library, "SHA256_Init");
    update = (__typeof__(update))dlsym(library, "SHA256_Update");
    final = (__typeof__(final))dlsym(library, "SHA256_Final");
}

int sha256_start(SHA256_CTX *ret)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return init && update && final && init(ret) ? 0 : -ELIBACC;
}

void sha256_add(SHA256_CTX *sha, const void *bytes, size_t length)
{
    update(sha, bytes, length);
}

void sha256_finish(SHA256_CTX *sha, uint8_t ret[SHA256_DIGEST_LENGTH])
{
    final(ret, sha);
}
