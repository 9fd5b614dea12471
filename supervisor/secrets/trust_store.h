/* The files in which programs keep the certificate authorities that they trust. */
#pragma once

#include "common/buf.h"

enum {
    TRUST_STORE_MAX_BYTES = 8 * 1024 * 1024,
};

/* Appends the certificates in a PEM text, and nothing else that it holds. */
void trust_store_add_certificates(struct buf *out, const char *pem);

/*
 * Appends a Java keystore that trusts what `keystore` does, and the certificate in `pem`. -EINVAL unless it is in the
 * JKS format or is PKCS #12 with no password, as a JDK's own is.
 */
int trust_store_extend_java(const struct buf *keystore, const char *pem, struct buf *out);
