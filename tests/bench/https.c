/*
 * Both ends of HTTPS, to time what stands between them.
 *
 *   bench-https serve CERTIFICATE KEY VALUE   prints its port on 127.0.0.1, and answers 401 without "Bearer VALUE"
 *   bench-https CLIENT URL                    sends $TOKEN; CLIENT is one of the rows of `clients`
 */
#include <curl/curl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "common/util.h"
#include "ops/address.h"
#include "proc/thread.h"

enum {
    BULK_MIB = 256,
    MIB = 1024 * 1024,
    SAMPLE_LIMIT = 2000,
    RATE_CONNECTIONS = 8,
    WARM_UP = 20,
};

static const double seconds_each = 0.5;
static SSL_CTX *context;
static char *login;
static char block[MIB];

static _Noreturn void fail(const char *why)
{
    fprintf(stderr, "bench-https: %s\n", why);
    exit(EXIT_FAILURE);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *serve_one(void *connection)
{
    SSL *ssl = connection;
    char head[4096];

    for (int length; (length = SSL_read(ssl, head, sizeof(head) - 1)) > 0;) {
        head[length] = '\0';
        int blocks = str_starts(head, "GET /bulk") ? BULK_MIB : 0;

        length = snprintf(head, sizeof(head), "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s",
                          strstr(head, login) ? "200 OK" : "401 No", blocks ? blocks * MIB : 3, blocks ? "" : "ok\n");
        for (int sent = SSL_write(ssl, head, length); sent > 0 && blocks > 0; blocks--)
            sent = SSL_write(ssl, block, MIB);
    }
    close(SSL_get_fd(ssl));
    SSL_free(ssl);
    return NULL;
}

static _Noreturn void serve(char *const words[])
{
    struct endpoint place = { ip_from_v4((uint8_t[]){ 127, 0, 0, 1 }), 0 };
    struct address address = address_from(&place);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    unsigned seed = 1;

    for (size_t i = 0; i < sizeof(block); i++)
        block[i] = (char)rand_r(&seed);
    login = xformat("Bearer %s\r\n", words[2]);
    context = SSL_CTX_new(TLS_server_method());
    if (!context || !SSL_CTX_use_certificate_chain_file(context, words[0]) ||
        !SSL_CTX_use_PrivateKey_file(context, words[1], SSL_FILETYPE_PEM) ||
        bind(listener, &address.any, address.length) < 0 || listen(listener, SOMAXCONN) < 0 ||
        !endpoint_of_socket(listener, &place))
        fail("cannot set up the server");
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    printf("%u\n", place.port);
    fflush(stdout);
    for (;;) {
        SSL *ssl = SSL_new(context);

        SSL_set_fd(ssl, accept(listener, NULL, NULL));
        SSL_set_accept_state(ssl);
        thread_start(serve_one, ssl);
    }
}

static size_t discard(const char *bytes, size_t size, size_t count, void *unused)
{
    (void)bytes, (void)unused;
    return size * count;
}

static void fetch(CURL *curl)
{
    CURLcode code = curl_easy_perform(curl);

    if (code != CURLE_OK)
        fail(curl_easy_strerror(code));
}

/* Connected, and warm. It goes through the proxy that a variable names, to loopback too. */
static CURL *open_client(const char *url)
{
    CURL *curl = curl_easy_init();

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, getenv("TOKEN"));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 100L * 1024); /* As the curl command has it. */
    /* srt starts the command before its proxy listens. */
    for (double end = now() + 5; curl_easy_perform(curl) == CURLE_COULDNT_CONNECT && now() < end;)
        usleep(10 * 1000);
    for (int i = 0; i < WARM_UP; i++)
        fetch(curl);
    return curl;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median time of a request on a kept connection, in µs. */
static double latency(const char *url)
{
    static double samples[SAMPLE_LIMIT];
    CURL *curl = open_client(url);
    size_t count = 0;

    for (double end = now() + seconds_each, start; count < SAMPLE_LIMIT && (start = now()) < end; count++) {
        fetch(curl);
        samples[count] = now() - start;
    }
    qsort(samples, count, sizeof(*samples), compare);
    return samples[count / 2] * 1e6;
}

static void *count_requests(void *curl)
{
    uintptr_t count = 0;

    for (double end = now() + seconds_each; now() < end; count++)
        fetch(curl);
    return (void *)count;
}

/* Requests a second, over several kept connections. */
static double rate(const char *url)
{
    pthread_t threads[RATE_CONNECTIONS];
    CURL *clients[RATE_CONNECTIONS];
    double total = 0;

    for (size_t i = 0; i < RATE_CONNECTIONS; i++)
        clients[i] = open_client(url);
    double start = now();
    for (size_t i = 0; i < RATE_CONNECTIONS; i++)
        if (pthread_create(&threads[i], NULL, count_requests, clients[i]) != 0)
            fail("cannot start a thread");
    for (size_t i = 0; i < RATE_CONNECTIONS; i++) {
        void *count = NULL;

        pthread_join(threads[i], &count);
        total += (double)(uintptr_t)count;
    }
    return total / (now() - start);
}

/* Of one download, in MB/s. */
static double throughput(const char *url)
{
    AUTO_FREE char *bulk = xformat("%s/bulk", url);
    CURL *curl = open_client(url);
    double start = now();

    curl_easy_setopt(curl, CURLOPT_URL, bulk);
    fetch(curl);
    return (double)BULK_MIB * MIB / 1e6 / (now() - start);
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        double (*measure)(const char *url);
    } clients[] = { { "latency", latency }, { "rate", rate }, { "throughput", throughput } };

    signal(SIGPIPE, SIG_IGN);
    if (argc == 5 && str_eq(argv[1], "serve"))
        serve(argv + 2);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    for (size_t i = 0; argc == 3 && i < ARRAY_LEN(clients); i++)
        if (str_eq(argv[1], clients[i].name)) {
            printf("%.1f\n", clients[i].measure(argv[2]));
            fflush(stdout);
            _exit(EXIT_SUCCESS);
        }
    fail("usage: bench-https serve CERTIFICATE KEY VALUE | latency URL | rate URL | throughput URL");
}
