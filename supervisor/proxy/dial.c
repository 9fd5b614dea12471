#include "proxy/dial.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <stdio.h>

#include "ops/address.h"
#include "proxy/channel.h"
#include "proxy/host.h"

enum {
    USUAL_PROXY_PORT = 1080,
};

/* For each of proxy_ready's upstreams, the variables that name it. The first that is set counts. */
static const char *const variables[PROXY_UPSTREAM_COUNT][4] = {
    { "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY" },
    { "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY" },
};

struct dialling {
    const struct proxy_host *host;
    enum dial_way way;
    int channel;
    bool was_denied, was_allowed;
    struct error *error;
};

/* The variable that counts, or NULL. */
static const char *find_variable(size_t upstream)
{
    for (size_t i = 0; i < ARRAY_LEN(variables[upstream]); i++) {
        const char *value = getenv(variables[upstream][i]);

        if (value && value[0])
            return variables[upstream][i];
    }
    return NULL;
}

static bool read_upstream(const char *text, struct proxy_host *ret)
{
    CURLU *url = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL;
    bool ok = url && !curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) &&
              !curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) && str_eq(scheme, "http") &&
              !curl_url_get(url, CURLUPART_HOST, &host, 0) && proxy_host_parse(host, USUAL_PROXY_PORT, ret);

    if (ok && !curl_url_get(url, CURLUPART_PORT, &port, 0))
        ret->port = (uint16_t)strtol(port, NULL, 10);
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(url);
    return ok;
}

bool dial_open(struct proxy_ready *ready)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return false;
    for (size_t i = 0; i < PROXY_UPSTREAM_COUNT; i++) {
        const char *name = find_variable(i);

        if (name && !read_upstream(getenv(name), &ready->upstreams[i]) && !ready->remark[0])
            snprintf(ready->remark, sizeof(ready->remark),
                     "%s is not an http:// proxy, so what programs send through it gets no credential and meets no "
                     "HTTP rule",
                     name);
    }
    return true;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *given)
{
    struct dialling *dialling = context;
    struct proxy_question question = { .kind = PROXY_ASK_ADDRESS, .host = *dialling->host };
    struct address address = { .length = given->addrlen };
    struct proxy_answer answer;
    struct endpoint endpoint;

    (void)purpose;
    if (address.length > sizeof(address.storage))
        return CURL_SOCKET_BAD;
    memcpy(&address.storage, (char *)given + offsetof(struct curl_sockaddr, addr), address.length);
    if (!address_endpoint(&address, &endpoint))
        return CURL_SOCKET_BAD;
    question.host.address = endpoint.ip;
    /* An address with another port is the upstream proxy's, which the user chose. */
    if (dialling->way != DIAL_AS_DECIDED && endpoint.port == dialling->host->port &&
        !channel_ask(dialling->channel, &question, NULL, &answer)) {
        dialling->was_denied = true;
        error_set(dialling->error, -EACCES, "%.1000s", answer.denial);
        return CURL_SOCKET_BAD;
    }
    dialling->was_allowed = true;
    return socket(given->family, given->socktype | SOCK_CLOEXEC, given->protocol);
}

int dial(const struct proxy_host *host, enum dial_way way, int channel, int64_t timeout_ms, struct error *error)
{
    struct dialling dialling = { host, way, channel, .error = error };
    AUTO_FREE char *url = xformat("http://%s", proxy_host_text(host).text);
    const char *variable = way == DIAL_BY_VARIABLES ? find_variable(0) : NULL;
    char reason[CURL_ERROR_SIZE] = "";
    curl_socket_t connected = CURL_SOCKET_BAD;
    CURL *curl = curl_easy_init();

    if (!curl)
        out_of_memory();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(curl, CURLOPT_PROXY, variable ? getenv(variable) : "");
    curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &dialling);
    CURLcode code = curl_easy_perform(curl);

    if (code == CURLE_OK)
        code = curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &connected);
    int fd = code == CURLE_OK ? or_errno(fcntl(connected, F_DUPFD_CLOEXEC, 0)) : -ECONNREFUSED;

    curl_easy_cleanup(curl);
    if (fd >= 0 || (dialling.was_denied && !dialling.was_allowed))
        return fd >= 0 ? fd : -EACCES;
    return error_set(error, -ECONNREFUSED, "cannot connect: %s", reason[0] ? reason : strerror(-fd));
}
