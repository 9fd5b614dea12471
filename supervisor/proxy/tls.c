#include "proxy/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdio.h>

#include "proxy/authority.h"
#include "proxy/host.h"
#include "proxy/trust.h"

enum {
    NAME_OFFSET = 5, /* In the server_name extension: after two lengths and a type. */
};

static const unsigned char protocols[] = "\x08http/1.1\x08http/1.0";
static SSL_CTX *for_clients, *for_servers;

struct hello_name {
    bool was_read;
    char *text;
};

/* With a hello_name as the connection's data, it takes the name and stops. */
static int on_hello(SSL *ssl, int *alert, void *unused)
{
    struct hello_name *name = SSL_get_app_data(ssl);
    const unsigned char *extension = NULL;
    size_t length = 0;

    (void)unused;
    if (!name)
        return SSL_CLIENT_HELLO_SUCCESS;
    name->was_read = true;
    if (SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &extension, &length) && length > NAME_OFFSET)
        snprintf(name->text, 256, "%.*s", (int)(length - NAME_OFFSET), extension + NAME_OFFSET);
    *alert = SSL_AD_INTERNAL_ERROR;
    return SSL_CLIENT_HELLO_ERROR;
}

static int choose_protocol(SSL *ssl, const unsigned char **ret, unsigned char *ret_length, const unsigned char *offered,
                           unsigned length, void *unused)
{
    (void)ssl, (void)unused;
    return SSL_select_next_proto((unsigned char **)ret, ret_length, protocols, sizeof(protocols) - 1, offered,
                                 length) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);

    if (!context)
        out_of_memory();
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    /* The quickest first, as browsers have them. */
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    return context;
}

static void make_context_for_clients(void)
{
    for_clients = new_context(TLS_server_method());
    SSL_CTX_set_num_tickets(for_clients, 0);
    SSL_CTX_set_mode(for_clients, SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_client_hello_cb(for_clients, on_hello, NULL);
    SSL_CTX_set_alpn_select_cb(for_clients, choose_protocol, NULL);
}

static void make_context_for_servers(void)
{
    for_servers = new_context(TLS_client_method());
    SSL_CTX_set_verify(for_servers, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_alpn_protos(for_servers, protocols, 1U + protocols[0]);
    trust_fill(SSL_CTX_get_cert_store(for_servers));
}

static SSL *new_for_client(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_context_for_clients);
    SSL *ssl = SSL_new(for_clients);
    if (!ssl)
        out_of_memory();
    SSL_set_accept_state(ssl);
    return ssl;
}

enum hello tls_read_hello(const char *bytes, size_t length, char ret_name[256])
{
    struct hello_name name = { .text = ret_name };

    ret_name[0] = '\0';
    if (bytes[0] != SSL3_RT_HANDSHAKE)
        return HELLO_NOT_TLS;
    SSL *ssl = new_for_client();
    BIO *in = BIO_new_mem_buf(bytes, (int)length), *out = BIO_new(BIO_s_null());

    if (!in || !out)
        out_of_memory();
    BIO_set_mem_eof_return(in, -1);
    SSL_set_bio(ssl, in, out);
    SSL_set_app_data(ssl, &name);
    ERR_clear_error();
    bool wants_more = SSL_get_error(ssl, SSL_do_handshake(ssl)) == SSL_ERROR_WANT_READ;

    SSL_free(ssl);
    ERR_clear_error();
    return name.was_read ? HELLO_READ : wants_more && length < PROXY_HEAD_LIMIT ? HELLO_UNFINISHED : HELLO_NOT_TLS;
}

static const char *failure_in_words(int result)
{
    const char *reason = result == -EPROTO ? ERR_reason_error_string(ERR_peek_error()) : NULL;

    return reason ? reason : result == -ETIMEDOUT ? "it took too long" : "the connection was closed";
}

int tls_accept(struct stream *client, const struct proxy_host *host, int64_t deadline_ms, struct error *error)
{
    SSL *ssl = new_for_client();

    if (!authority_certify(ssl, host)) {
        SSL_free(ssl);
        return error_set(error, -EINVAL, "no certificate could be made for that name");
    }
    int result = stream_start_tls(client, ssl, deadline_ms);

    if (result == 0)
        return 0;
    if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_NO_APPLICATION_PROTOCOL)
        return error_set(error, result,
                         "the client insists on HTTP/2 or another protocol, and pegg-run reads only HTTP/1.1 "
                         "(pass a credential whole with --env NAME)");
    return error_set(error, result,
                     "the client broke off the TLS handshake (%s): it may pin certificates, or not trust the run's CA",
                     failure_in_words(result));
}

int tls_connect(struct stream *server, const struct proxy_host *host, int64_t deadline_ms, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct host_text bare = proxy_host_bare(host);

    pthread_once(&once, make_context_for_servers);
    SSL *ssl = SSL_new(for_servers);
    if (!ssl)
        out_of_memory();
    SSL_set_connect_state(ssl);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (host->name[0] ? !SSL_set_tlsext_host_name(ssl, bare.text) || !SSL_set1_host(ssl, bare.text)
                      : !X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), bare.text))
        out_of_memory();
    int result = stream_start_tls(server, ssl, deadline_ms);
    long verdict = SSL_get_verify_result(ssl);

    if (verdict != X509_V_OK)
        return error_set(error, -EPROTO, "the server's certificate is not trusted: %s (name a CA in SSL_CERT_FILE)",
                         X509_verify_cert_error_string(verdict));
    return result < 0 ? error_set(error, result, "the TLS handshake failed: %s", failure_in_words(result)) : 0;
}
