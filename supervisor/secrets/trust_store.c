#include "secrets/trust_store.h"

#include <endian.h>
#include <openssl/evp.h>

#include "common/library.h"
#include "proc/sha.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define PEM_BEGIN "-----BEGIN CERTIFICATE-----"
#define PEM_END "-----END CERTIFICATE-----"

/* The magic number and version 2. The number of entries follows. */
static const char jks_start[] = { '\xfe', '\xed', '\xfe', '\xed', 0, 0, 0, 2 };
/* What the closing digest starts with: the usual password in UTF-16, and the format's fixed words. */
static const char jks_salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
/* The object identifier before each certificate of a PKCS #12 file, and the tag after it that a 2-byte length follows.
 */
static const char pkcs12_certificate[] = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01\xa0\x82";

enum {
    JKS_HEAD = sizeof(jks_start) + sizeof(uint32_t),
    JKS_TRUSTED_CERTIFICATE = 2,
    DER_HEAD = 4, /* A tag, 0x82 and a length. */
};

static struct library crypto = { .file = SHA_LIBRARY };

void trust_store_add_certificates(struct buf *out, const char *pem)
{
    for (const char *start, *end; (start = strstr(pem, PEM_BEGIN)); pem = end) {
        end = strchrnul(start + strlen(PEM_BEGIN), '-');
        if (str_starts(end, PEM_END))
            buf_format(out, "%.*s" PEM_END "\n", (int)(end - start), start);
    }
}

struct entries {
    struct buf bytes;
    uint32_t count;
};

static void entries_free(struct entries *entries)
{
    buf_free(&entries->bytes);
}

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){ htobe32(number) }, sizeof(number));
}

static void add_text(struct buf *out, const char *text)
{
    buf_add(out, &(uint16_t){ htobe16((uint16_t)strlen(text)) }, sizeof(uint16_t));
    buf_add_str(out, text);
}

/* Takes the certificate at `der`, if all of it lies within `room` bytes. */
static void add_entry(struct entries *entries, const uint8_t *der, size_t room)
{
    size_t length = room >= DER_HEAD && der[1] == 0x82 ? DER_HEAD + ((size_t)der[2] << 8 | der[3]) : SIZE_MAX;
    const uint64_t date = 0;

    if (length > room)
        return;
    AUTO_FREE char *alias = xformat("pegg-run-%u", entries->count++);
    add_number(&entries->bytes, JKS_TRUSTED_CERTIFICATE);
    add_text(&entries->bytes, alias);
    buf_add(&entries->bytes, &date, sizeof(date));
    add_text(&entries->bytes, "X.509");
    add_number(&entries->bytes, (uint32_t)length);
    buf_add(&entries->bytes, der, length);
}

static void read_keystore(const struct buf *keystore, struct entries *ret)
{
    const char *at = buf_str(keystore), *end = at + keystore->length;
    size_t mark = sizeof(pkcs12_certificate) - 1, skipped = mark + sizeof(uint16_t) + DER_HEAD;

    if (keystore->length >= JKS_HEAD + SHA_DIGEST_LENGTH && memcmp(at, jks_start, sizeof(jks_start)) == 0) {
        memcpy(&ret->count, at + sizeof(jks_start), sizeof(ret->count));
        ret->count = be32toh(ret->count);
        buf_add(&ret->bytes, at + JKS_HEAD, keystore->length - JKS_HEAD - SHA_DIGEST_LENGTH);
        return;
    }
    while ((at = memmem(at, (size_t)(end - at), pkcs12_certificate, mark)) && (size_t)(end - at) > skipped) {
        at += skipped;
        add_entry(ret, (const uint8_t *)at, (size_t)(end - at));
    }
}

static void add_pem_entry(struct entries *entries, const char *pem)
{
    AUTO_BUF struct buf base64 = { 0 };

    for (const char *at = strchrnul(pem, '\n'); *at && *at != '-'; at++)
        if (*at != '\n')
            buf_add_char(&base64, *at);
    AUTO_FREE uint8_t *der = xcalloc(base64.length + 1, 1);
    int length = LIBRARY_FUNCTION(crypto, EVP_DecodeBlock)(der, (const uint8_t *)buf_str(&base64), (int)base64.length);

    add_entry(entries, der, length < 0 ? 0 : (size_t)length);
}

int trust_store_extend_java(const struct buf *keystore, const char *pem, struct buf *out)
{
    AUTO(entries_free) struct entries entries = { 0 };
    uint8_t digest[SHA_DIGEST_LENGTH];
    size_t start = out->length;
    SHA_CTX sha;

    read_keystore(keystore, &entries);
    if (!entries.count)
        return -EINVAL;
    if (library_load(&crypto, NULL) < 0)
        return -ELIBACC;
    add_pem_entry(&entries, pem);
    buf_add(out, jks_start, sizeof(jks_start));
    add_number(out, entries.count);
    buf_add(out, entries.bytes.data, entries.bytes.length);
    LIBRARY_FUNCTION(crypto, SHA1_Init)(&sha);
    LIBRARY_FUNCTION(crypto, SHA1_Update)(&sha, jks_salt, sizeof(jks_salt) - 1);
    LIBRARY_FUNCTION(crypto, SHA1_Update)(&sha, out->data + start, out->length - start);
    LIBRARY_FUNCTION(crypto, SHA1_Final)(digest, &sha);
    buf_add(out, digest, sizeof(digest));
    return 0;
}
