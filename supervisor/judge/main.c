/* pegg-judge: asks the services in turn whether one call may run. See wire.h. */
#include <sys/prctl.h>

#include "common/file.h"
#include "judge/judge.h"
#include "secrets/redact.h"

#define MAX_REASON 512

/* Returns the verdict's word. */
static const char *deliberate(const struct request *request, const struct buf *state, struct buf *reason)
{
    AUTO_BUF struct buf failures = { 0 };

    for (size_t i = 0; i < request->service_count; i++) {
        const struct service *service = &request->services[i];
        struct opinion opinion = { 0 };
        struct error error;

        /* A service that hangs leaves the next one its share of the time. */
        int64_t now = monotonic_ms(), share = (request->deadline_ms - now) / (int64_t)(request->service_count - i);
        if (service_ask(request, service, state, now + share, &opinion, &error) < 0) {
            buf_format(&failures, "%s%s: %s", i ? "; " : "", service->model, error.text);
            continue;
        }
        buf_format(reason, "judge %s the tool call%s", opinion.allow ? "allowed" : "denied", buf_str(&opinion.reason));
        if (failures.length)
            buf_format(reason, " (after %s)", failures.data);
        buf_free(&opinion.reason);
        return opinion.allow ? JUDGE_ALLOW : JUDGE_DENY;
    }
    buf_add_str(reason, buf_str(&failures));
    return JUDGE_FAILED;
}

int main(void)
{
    AUTO(request_free) struct request request = { 0 };
    AUTO_BUF struct buf state = { 0 };
    AUTO_BUF struct buf reason = { 0 };
    AUTO_BUF struct buf output = { 0 };
    struct error error;

    /* The keys stay out of core files. */
    prctl(PR_SET_DUMPABLE, 0);
    if (request_read(STDIN_FILENO, &request, &error) < 0 || state_build(&request, &state, &error) < 0) {
        buf_add_str(&output, JUDGE_FAILED);
        buf_add_str(&reason, error.text);
    } else {
        buf_add_str(&output, deliberate(&request, &state, &reason));
    }
    redact_with_keys(&output, buf_str(&reason), reason.length, &request.secrets);
    return fd_write_all(STDOUT_FILENO, output.data, output.length < MAX_REASON ? output.length : MAX_REASON) < 0;
}
