/* pegg-proxy: reads the HTTP that pegg-run hands it, and lends credentials. It listens nowhere. See wire.h. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/fdpass.h"
#include "proc/thread.h"
#include "proxy/authority.h"
#include "proxy/confine.h"
#include "proxy/connection.h"
#include "proxy/trust.h"

enum {
    HEAD_MS = 30 * 1000,
    STALL_MS = 30 * 60 * 1000,
    STALL_SECONDS_LIMIT = 1000 * 1000,
    LOAN_SIZE_LIMIT = 64 * 1024,
};

static int receive_loans(struct settings *settings)
{
    static char packet[LOAN_SIZE_LIMIT];
    uint8_t count = 0;

    if (read(STDIN_FILENO, &count, 1) != 1)
        return -EPIPE;
    settings->loans = xcalloc(count + 1U, sizeof(*settings->loans));
    for (size_t i = 0; i < count; i++) {
        if (read(STDIN_FILENO, packet, sizeof(packet) - 3) <= 0)
            return -EPIPE;
        const char *placeholder = packet + strlen(packet) + 1, *value = placeholder + strlen(placeholder) + 1;

        if (!placeholder[0] || !value[0])
            return -EINVAL;
        settings->loans[i] = (struct loan){ xstrdup(packet), xstrdup(placeholder), xstrdup(value) };
    }
    return 0;
}

static int read_limits(struct settings *settings, struct error *error)
{
    const char *text = getenv("PEGG_PROXY_TIMEOUT");
    char *end = NULL;
    double seconds = text && text[0] ? strtod(text, &end) : STALL_MS / 1000.0;

    if ((end && *end) || !(seconds >= 0.001 && seconds <= STALL_SECONDS_LIMIT))
        return error_set(error, -EINVAL, "PEGG_PROXY_TIMEOUT is \"%.64s\"; expected seconds, above 0 and up to %d",
                         text, STALL_SECONDS_LIMIT);
    settings->stall_ms = (int64_t)(seconds * 1000);
    settings->head_ms = settings->stall_ms < HEAD_MS ? settings->stall_ms : HEAD_MS;
    return 0;
}

static int start(struct settings *settings, struct proxy_ready *ready, struct error *error)
{
    struct rlimit descriptors;

    if (receive_loans(settings) < 0)
        return error_set(error, -EINVAL, "it takes its orders from pegg-run " PEGG_VERSION);
    if (read_limits(settings, error) < 0)
        return -EINVAL;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    trust_read_files();
    if (!dial_open(ready) || !authority_open(ready->certificate, sizeof(ready->certificate)))
        return error_set(error, -EINVAL, "OpenSSL or libcurl cannot be set up");
    int result = proxy_confine();

    if (result < 0 || (result = or_errno(prctl(PR_SET_PDEATHSIG, SIGKILL))) < 0)
        return error_set(error, result, "cannot confine it: %s", strerror(-result));
    return 0;
}

/* False once the run has ended. */
static bool take_connection(struct settings *settings)
{
    int fds[2] = { -1, -1 };
    struct link *link = xcalloc(1, sizeof(*link));
    struct parcel parcel = { { { &link->handover, sizeof(link->handover) } }, fds, ARRAY_LEN(fds), 0 };

    *link = (struct link){ settings, .client = STREAM_INIT, .server = STREAM_INIT, .is_sending = true };
    int length = fdpass_receive_parcel(STDIN_FILENO, &parcel);

    link->channel = fds[1];
    stream_open(&link->client, fds[0]);
    stream_guard_end(&link->client);
    settings->sending++;
    if (parcel.fd_count < ARRAY_LEN(fds) || thread_start(connection_serve, link) < 0) {
        settings->sending--;
        fd_close(&fds[0]);
        fd_close(&fds[1]);
        free(link);
    }
    return length > 0;
}

int main(void)
{
    static struct settings settings;
    struct proxy_ready ready = { 0 };
    struct error error;

    /* No core file, and no look at its memory by another process of the user's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGPIPE, SIG_IGN);
    closefrom(STDERR_FILENO + 1);
    int result = start(&settings, &ready, &error);

    if (result < 0) {
        ready.certificate[0] = '\0';
        snprintf(ready.remark, sizeof(ready.remark), "%.500s", error.text);
    }
    if (fdpass_send(STDIN_FILENO, &ready, sizeof(ready), -1, 0) < 0 || result < 0)
        _exit(EXIT_CANNOT_START);
    while (take_connection(&settings))
        continue;
    for (int64_t end = monotonic_ms() + PROXY_DRAIN_MS; settings.sending && monotonic_ms() < end;)
        usleep(200);
    /* Threads may still be in OpenSSL, so its exit handlers must not run. */
    _exit(EXIT_SUCCESS);
}
