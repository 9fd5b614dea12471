/* The run's certificate authority. Its key is made in this process, and never leaves it. */
#pragma once

#include <openssl/ssl.h>

#include "proxy/wire.h"

/* Call once, before the others. Writes the CA's certificate in PEM. */
bool authority_open(char *ret_pem, size_t room);

/* Gives `ssl` a certificate for `host`, and its key. */
bool authority_certify(SSL *ssl, const struct proxy_host *host);
