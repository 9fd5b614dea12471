#include "judge/judge.h"

#include <curl/curl.h>
#include <poll.h>

#define MAX_REPLY_MIB 1
#define RETRY_PAUSE_MS 200

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    struct buf *reply = context;

    if (reply->length + size * count > (size_t)MAX_REPLY_MIB << 20)
        return 0;
    buf_add(reply, bytes, size * count);
    return size * count;
}

static void handle_free(CURL **handle)
{
    curl_easy_cleanup(*handle);
}

static void headers_free(struct curl_slist **headers)
{
    curl_slist_free_all(*headers);
}

/* The curl program reads these variables; the library does not. */
static const char *certificate_file(void)
{
    const char *file = getenv("CURL_CA_BUNDLE");

    file = file && file[0] ? file : getenv("SSL_CERT_FILE");
    return file && file[0] ? file : NULL;
}

static bool configure(CURL *handle, const struct http_post *post, struct curl_slist *headers, struct buf *reply)
{
    const char *certificates = certificate_file();

#if CURL_AT_LEAST_VERSION(7, 85, 0)
    CURLcode failed = curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    CURLcode failed = curl_easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    return !(
        failed || curl_easy_setopt(handle, CURLOPT_URL, post->url) ||
        curl_easy_setopt(handle, CURLOPT_DEFAULT_PROTOCOL, "https") ||
        curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L) || curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 1L) ||
        curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 2L) ||
        (certificates && curl_easy_setopt(handle, CURLOPT_CAINFO, certificates)) ||
        curl_easy_setopt(handle, CURLOPT_USERAGENT, "pegg-run/" PEGG_VERSION) ||
        curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers) ||
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)post->body->length) ||
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, post->body->data) ||
        curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive) || curl_easy_setopt(handle, CURLOPT_WRITEDATA, reply));
}

static int attempt(CURL *handle, int64_t deadline_ms, struct error *error)
{
    int64_t left = deadline_ms - monotonic_ms();
    CURLcode code = left > 0 ? curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)left) : CURLE_OPERATION_TIMEDOUT;
    long status = 0;

    if (code == CURLE_OK)
        code = curl_easy_perform(handle);
    if (code == CURLE_OK)
        code = curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);

    if (code == CURLE_OPERATION_TIMEDOUT)
        return error_set(error, -ETIMEDOUT, "no answer in time");
    if (code == CURLE_WRITE_ERROR)
        return error_set(error, -EFBIG, "the reply is over %d MiB", MAX_REPLY_MIB);
    if (code != CURLE_OK)
        return error_set(error, -EIO, "%s", curl_easy_strerror(code));
    return (int)status;
}

/* Waits as long as the server asked. False, at once, if that would leave no time to try again. */
static bool pause_for_retry(CURL *handle, int64_t deadline_ms)
{
    int64_t left = deadline_ms - monotonic_ms();
    curl_off_t seconds = 0;

    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > left / 1000)
        return false;
    int64_t pause = seconds > 0 ? seconds * 1000 : RETRY_PAUSE_MS;
    return pause < left && poll(NULL, 0, (int)pause) == 0;
}

int http_post(const struct http_post *post, struct buf *ret_reply, struct error *error)
{
    AUTO(headers_free) struct curl_slist *headers = NULL;
    AUTO(handle_free) CURL *handle = curl_easy_init();

    for (size_t i = 0; i < post->headers->count; i++) {
        if (strpbrk(post->headers->items[i], "\r\n"))
            return error_set(error, -EINVAL, "the provider's api_key or one of its headers holds a line break");
        headers = curl_slist_append(headers, post->headers->items[i]);
        if (!headers)
            out_of_memory();
    }
    if (!handle || !configure(handle, post, headers, ret_reply))
        return error_set(error, -EIO, "libcurl cannot be set up");

    int status = attempt(handle, post->deadline_ms, error);
    if ((status != 429 && status < 500) || !pause_for_retry(handle, post->deadline_ms))
        return status;
    buf_free(ret_reply);
    return attempt(handle, post->deadline_ms, error);
}
