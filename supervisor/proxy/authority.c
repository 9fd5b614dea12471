#include "proxy/authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/map.h"
#include "proxy/host.h"

enum {
    SERIAL_BITS = 127,
    DAYS_VALID = 390, /* Browsers refuse over 398. */
    CACHE_LIMIT = 256,
};

struct extension {
    int id;
    const char *value;
};

static struct {
    EVP_PKEY *key, *leaf_key;
    X509 *certificate;
    pthread_mutex_t lock;
    struct map leaves; /* From a host's name to an X509 pointer. */
} authority = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension list[])
{
    X509V3_CTX context = { 0 };
    bool ok = true;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; ok && list->value; list++) {
        X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, list->id, list->value);

        ok = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return ok;
}

/* Signed by the CA, which it is itself if there is none yet. Or NULL. */
static X509 *issue(EVP_PKEY *key, const char *common_name, const struct extension extensions[])
{
    X509 *certificate = X509_new(), *issuer = authority.certificate ? authority.certificate : certificate;
    BIGNUM *serial = BN_new();
    bool ok = certificate && serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
              BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
              X509_set_version(certificate, X509_VERSION_3) &&
              X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
              X509_time_adj_ex(X509_getm_notAfter(certificate), DAYS_VALID, 0, NULL) &&
              X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                         (const unsigned char *)common_name, -1, -1, 0) &&
              X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) && X509_set_pubkey(certificate, key) &&
              add_extensions(certificate, issuer, extensions) && X509_sign(certificate, authority.key, EVP_sha256());

    BN_free(serial);
    if (!ok)
        X509_free(certificate);
    return ok ? certificate : NULL;
}

bool authority_open(char *ret_pem, size_t room)
{
    static const struct extension extensions[] = {
        { NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
        { NID_key_usage, "critical,keyCertSign" },
        { NID_subject_key_identifier, "hash" },
        { 0 },
    };
    BIO *text = BIO_new(BIO_s_mem());

    authority.key = EVP_EC_gen("P-256");
    authority.leaf_key = EVP_EC_gen("P-256");
    if (authority.key && authority.leaf_key)
        authority.certificate = issue(authority.key, "pegg-run CA for one run", extensions);
    bool ok = text && authority.certificate && PEM_write_bio_X509(text, authority.certificate) &&
              BIO_read(text, ret_pem, (int)room - 1) > 0;

    BIO_free(text);
    return ok;
}

static X509 *issue_leaf(const struct proxy_host *host, const char *bare)
{
    AUTO_FREE char *name = xformat("%s:%s", host->name[0] ? "DNS" : "IP", bare);
    const struct extension extensions[] = {
        { NID_basic_constraints, "critical,CA:FALSE" },
        { NID_key_usage, "critical,digitalSignature" },
        { NID_ext_key_usage, "serverAuth" },
        { NID_subject_alt_name, name },
        { NID_subject_key_identifier, "hash" },
        { NID_authority_key_identifier, "keyid:always" }, /* Python 3.13 insists. */
        { 0 },
    };

    return issue(authority.leaf_key, strlen(bare) <= ub_common_name ? bare : "pegg-run", extensions);
}

bool authority_certify(SSL *ssl, const struct proxy_host *host)
{
    struct host_text bare = proxy_host_bare(host);

    LOCK_SCOPE(&authority.lock);
    if (authority.leaves.count >= CACHE_LIMIT) {
        for (struct map_cursor cursor = { 0 }; map_next(&authority.leaves, &cursor);)
            X509_free(*(X509 **)cursor.value);
        map_free(&authority.leaves);
    }
    X509 **leaf = map_put(&authority.leaves, bare.text, strlen(bare.text), sizeof(X509 *));

    if (!*leaf)
        *leaf = issue_leaf(host, bare.text);
    return *leaf && SSL_use_certificate(ssl, *leaf) && SSL_use_PrivateKey(ssl, authority.leaf_key);
}
